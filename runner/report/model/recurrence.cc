#include "runner/report/model/recurrence.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "runner/report/text/wording.h"
#include "runner/text/counted.h"

namespace rankwatch {
namespace {

using BugAndWeight = std::tuple<std::string_view, pb::Severity::Value, bool>;

BugAndWeight BugAndWeightOf(const pb::Finding& finding) {
  return {finding.signature(), finding.severity(), finding.has_waiver()};
}

}  // namespace

std::vector<Recurrence> RecurrencesOf(Attribution::Findings findings) {
  constexpr size_t kMostToldApart = 3;
  std::map<BugAndWeight, std::set<std::string>> subjects;
  for (const pb::Finding* finding : findings) {
    subjects[BugAndWeightOf(*finding)].insert(SubjectOf(*finding));
  }
  std::vector<Recurrence> recurrences;
  std::map<std::pair<BugAndWeight, std::string>, size_t> positions;
  std::set<std::pair<size_t, std::string>> named;
  for (const pb::Finding* finding : findings) {
    const BugAndWeight bug = BugAndWeightOf(*finding);
    const std::string subject = SubjectOf(*finding);
    size_t position = recurrences.size();
    if (!finding->signature().empty()) {
      const bool apart = subjects.at(bug).size() <= kMostToldApart;
      position = positions.try_emplace({bug, apart ? subject : ""}, position).first->second;
    }
    if (position == recurrences.size()) recurrences.emplace_back();
    recurrences[position].findings.push_back(finding);
    if (named.emplace(position, subject).second) recurrences[position].subjects.push_back(subject);
  }
  return recurrences;
}

std::vector<Recurrence> RecurrencesOf(const pb::Report& report) {
  std::vector<const pb::Finding*> findings;
  for (const pb::Finding& finding : report.findings()) findings.push_back(&finding);
  return RecurrencesOf(findings);
}

std::string SeenPhrase(const Recurrence& recurrence) {
  std::vector<std::string> parts;
  if (recurrence.findings.size() > 1) {
    parts.push_back(Counted(recurrence.findings.size(), "time"));
    if (recurrence.subjects.size() > 1) {
      parts.back() += " in " + Counted(recurrence.subjects.size(), "test");
    }
  } else if (recurrence.First().attempt() > 0) {
    parts.push_back(fmt::format("on retry {}", recurrence.First().attempt()));
  }
  std::set<int> rounds;
  for (const pb::Finding* finding : recurrence.findings) {
    if (finding->round() > 0) rounds.insert(finding->round());
  }
  if (!rounds.empty()) {
    parts.push_back("in " + RoundsPhrase({rounds.begin(), rounds.end()}, rounds.size()));
  }
  return Joined(parts, ", ");
}

std::string RoundsPhrase(std::vector<int> rounds, size_t count) {
  constexpr size_t kMostRounds = 5;
  rounds.resize(std::min(rounds.size(), kMostRounds));
  return fmt::format("{} {}{}", count == 1 ? "round" : "rounds", fmt::join(rounds, ", "),
                     count > rounds.size() ? ", …" : "");
}

}  // namespace rankwatch
