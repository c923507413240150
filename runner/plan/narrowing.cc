#include "runner/plan/narrowing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "runner/text/input_error.h"
#include "runner/text/quoting.h"
#include "runner/text/suggestion.h"
#include "runner/text/utf8.h"
#include "runner/waiver/test_filter.h"

namespace rankwatch {
namespace {

void DropEntries(pb::Plan& plan, const auto& unwanted) {
  auto& entries = *plan.mutable_entries();
  entries.erase(std::remove_if(entries.begin(), entries.end(), unwanted), entries.end());
}

// By entry, the ids of the tests to run again. An empty id stands for the whole entry.
std::map<std::string, std::set<std::string>> UnsettledTests(const pb::Plan& plan,
                                                            const pb::Report& report) {
  std::map<std::string, std::set<std::string>> unsettled;
  std::set<std::string> with_tests;
  for (const pb::TestResult& test : report.tests()) {
    with_tests.insert(test.entry());
    const pb::Outcome::Value outcome = test.outcome();
    if (outcome == pb::Outcome::passed || outcome == pb::Outcome::skipped ||
        outcome == pb::Outcome::flaky || outcome == pb::Outcome::waived)
      continue;
    unsettled[test.entry()].insert(test.id() == test.entry() ? "" : test.id());
  }
  for (const pb::Finding& finding : report.findings()) {
    if (finding.severity() == pb::Severity::error && finding.test().empty() &&
        !finding.entry().empty())
      unsettled[finding.entry()].insert("");
  }
  for (const pb::Problem& problem : report.problems()) {
    if (!problem.entry().empty() && !unsettled.contains(problem.entry()))
      unsettled[problem.entry()].insert("");
  }
  for (const pb::Entry& entry : plan.entries()) {
    if (!report.complete() && !with_tests.contains(entry.name()))
      unsettled[entry.name()].insert("");
  }
  return unsettled;
}

}  // namespace

void KeepEntries(pb::Plan& plan, const std::vector<std::string>& names) {
  std::vector<std::string> known;
  for (const pb::Entry& entry : plan.entries()) known.push_back(entry.name());
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0)
      throw InputError(
          fmt::format("--entry: none is named {}; {}", Quoted(name), Suggestion(name, known)));
  }
  DropEntries(plan,
              [&](const pb::Entry& entry) { return std::ranges::count(names, entry.name()) == 0; });
}

void ApplyFilters(pb::Plan& plan, const std::vector<std::string>& patterns) {
  pb::Sieve rules;
  for (const std::string& pattern : patterns) rules.add_filters(GlobOfFilter(ValidText(pattern)));
  *plan.mutable_filters() = rules.filters();
  // A plain command is its own only test.
  DropEntries(plan, [&](const pb::Entry& entry) {
    return entry.framework() == pb::Framework::command &&
           !TestFilter(rules, entry).Selects(entry.name());
  });
}

void KeepUnsettled(pb::Plan& plan, const pb::Plan& earlier, const pb::Report& report,
                   const std::set<std::string>& unknown) {
  auto unsettled = UnsettledTests(earlier, report);
  for (const std::string& entry : unknown) unsettled[entry].insert("");
  // An entry is named after its command, which may have gained a flag since.
  if (plan.entries_size() == 1 && earlier.entries_size() == 1 && !unsettled.empty())
    unsettled = {{plan.entries(0).name(), unsettled.begin()->second}};
  DropEntries(plan, [&](const pb::Entry& entry) { return !unsettled.contains(entry.name()); });
  for (pb::Entry& entry : *plan.mutable_entries()) {
    const std::set<std::string> tests = std::move(unsettled.extract(entry.name()).mapped());
    if (!tests.contains("")) entry.mutable_only()->Assign(tests.begin(), tests.end());
  }
  if (!unsettled.empty()) {
    throw InputError(
        fmt::format("--rerun-failed: the entry {} has tests to run again, and is not in this suite",
                    Quoted(unsettled.begin()->first)));
  }
}

}  // namespace rankwatch
