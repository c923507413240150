#include "runner/report/comparison/wording.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "runner/report/text/wording.h"
#include "runner/text/counted.h"

namespace rankwatch {

ComparedItems ItemsWith(const pb::Comparison& comparison, pb::Comparison::Change::Value change) {
  ComparedItems crashes;
  ComparedItems plain;
  ComparedItems repeats;
  std::set<std::string_view> signatures;
  for (const auto* items : {&comparison.findings(), &comparison.tests()}) {
    for (const pb::Comparison::Item& item : *items) {
      if (item.change() != change) continue;
      if (item.signature().empty()) {
        plain.push_back(&item);
      } else {
        (signatures.insert(item.signature()).second ? crashes : repeats).push_back(&item);
      }
    }
  }
  crashes.insert(crashes.end(), plain.begin(), plain.end());
  crashes.insert(crashes.end(), repeats.begin(), repeats.end());
  return crashes;
}

std::string SubjectOf(const pb::Comparison::Item& item) {
  return item.id().empty() ? EntryPhrase(item.entry()) : item.id();
}

std::string CauseOf(const pb::Comparison::Item& item) {
  return (item.cause().empty() ? "failed" : item.cause()) +
         (item.infrastructure() ? " (infrastructure)" : "");
}

std::string GistOf(const pb::Comparison::Item& item) {
  if (item.change() == pb::Comparison::Change::flaky) {
    return fmt::format("{} on its first try; {}", CauseOf(item), item.note());
  }
  const bool is_red = item.change() == pb::Comparison::Change::new_failure ||
                      item.change() == pb::Comparison::Change::old_failure;
  return InfrastructureMark(item.infrastructure()) +
         (is_red || item.note().empty() ? item.summary() : item.note());
}

std::string PhraseOf(const pb::Comparison::Difference& difference) {
  const bool is_label = difference.kind() == pb::Comparison::Difference::label;
  return fmt::format("{}{} {} → {}", is_label ? "label " : "", difference.name(), difference.base(),
                     difference.new_());
}

std::string ComparisonCounts(const pb::Comparison& comparison) {
  using Change = pb::Comparison::Change;
  std::map<Change::Value, size_t> changes;
  for (const auto* items : {&comparison.findings(), &comparison.tests()}) {
    for (const pb::Comparison::Item& item : *items) ++changes[item.change()];
  }
  size_t passed = 0;
  size_t incomplete = 0;
  size_t idle = 0;
  for (const pb::Comparison::Cell& cell : comparison.cells()) {
    passed += cell.passed();
    if (!cell.problems().empty()) ++incomplete;
    if (cell.status() == pb::Comparison::Status::not_run) ++idle;
  }
  const bool several = comparison.cells_size() > 1;
  std::vector<std::string> verdict;
  if (changes[Change::new_failure] > 0) {
    verdict.push_back(Counted(changes[Change::new_failure], "new failure"));
  }
  if (incomplete > 0) {
    verdict.push_back(several ? Counted(incomplete, "incomplete configuration")
                              : "the run is incomplete");
  }
  if (changes[Change::new_failure] == 0) {
    verdict.emplace_back(incomplete > 0 ? "no new failure in what ran" : "no new failure");
  }
  if (idle > 0)
    verdict.push_back(several ? Counted(idle, "configuration") + " not run" : "no test ran");

  std::vector<std::string> rest;
  if (changes[Change::old_failure] > 0)
    rest.push_back(Counted(changes[Change::old_failure], "old failure"));
  using Word = std::pair<Change::Value, std::string_view>;
  for (const auto& [change, word] :
       {Word(Change::fixed, "fixed"), Word(Change::flaky, "flaky"),
        Word(Change::waived, "newly waived"), Word(Change::not_run, "no longer run"),
        Word(Change::added, "added"), Word(Change::removed, "removed")}) {
    if (changes[change] > 0) rest.push_back(fmt::format("{} {}", changes[change], word));
  }
  rest.push_back(fmt::format("{} passed", passed));
  return Joined(verdict, ", ") + "; " + Joined(rest, ", ");
}

}  // namespace rankwatch
