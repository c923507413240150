#include "runner/verdict/results/entry_results.h"

#include <algorithm>

#include "runner/verdict/results/tolerance.h"

namespace rankwatch {
namespace {

// Which result of a test stands when several gangs give one: a worker died before it, it was only
// listed, or it is repeated.
int Weight(const pb::TestResult& test) {
  if (IsRed(test.outcome()) || test.outcome() == pb::Outcome::flaky) return 4;
  if (test.outcome() == pb::Outcome::waived) return 3;
  if (test.outcome() == pb::Outcome::passed) return 2;
  return test.outcome() == pb::Outcome::not_run ? 0 : 1;
}

void MergeResult(const pb::TestResult& later, pb::TestResult& result) {
  if (Weight(result) == 4 || Weight(later) < Weight(result)) return;
  pb::TestResult merged = later;
  if (later.file().empty() && !result.name().empty()) {
    merged.set_classname(result.classname());
    merged.set_name(result.name());
    merged.set_file(result.file());
    merged.set_line(result.line());
  }
  result = std::move(merged);
}

pb::Attempt AttemptOf(const pb::TestResult& test) {
  pb::Attempt attempt;
  attempt.set_outcome(IsRed(test.unwaived_outcome()) ? test.unwaived_outcome() : test.outcome());
  attempt.set_duration_s(test.duration_s());
  attempt.set_message(test.message());
  attempt.set_details(test.details());
  attempt.set_output(test.output());
  return attempt;
}

}  // namespace

RepeatKey RepeatKeyOf(const Judgement& judgement) {
  const pb::Finding& finding = judgement.finding;
  return {judgement.test, finding.test(), finding.signature(), finding.severity()};
}

void EntryResults::Add(const GangRecord& gang, const GangResults& results) {
  const bool is_retry = gang.start.attempt() > 0;
  for (const Judgement& judgement : results.judgements) {
    // Each job of an entry, and each worker of xdist, collects the same file and dies of it.
    const pb::Finding& finding = judgement.finding;
    const bool is_new = told_.insert(RepeatKeyOf(judgement)).second;
    if (!is_new && (is_retry || finding.phase() <= pb::Phase::collection)) continue;
    findings_of_[judgement.test].push_back(report_.findings_size());
    *report_.add_findings() = finding;
  }
  for (const pb::TestResult& test : results.tests) {
    const auto [position, is_new] = positions_.emplace(test.id(), report_.tests_size());
    if (is_new) {
      *report_.add_tests() = test;
    } else if (pb::TestResult& result = *report_.mutable_tests(position->second);
               is_retry && IsRed(result.outcome())) {
      AddRetry(test, result);
    } else {
      MergeResult(test, result);
    }
  }
}

void EntryResults::AddRetry(const pb::TestResult& retry, pb::TestResult& result) {
  if (HasFailed(retry)) *result.add_attempts() = AttemptOf(retry);
  if (retry.outcome() != pb::Outcome::passed) return;
  auto& attempts = *result.mutable_attempts();
  *attempts.Add() = AttemptOf(result);
  std::rotate(attempts.pointer_begin(), attempts.pointer_end() - 1, attempts.pointer_end());
  result.set_outcome(pb::Outcome::flaky);
  result.set_duration_s(retry.duration_s());
  for (const int finding : findings_of_[result.id()])
    report_.mutable_findings(finding)->set_severity(pb::Severity::warning);
}

int EntryResults::AddAbsent(const std::string& entry, const std::vector<std::string>& ids,
                            const std::string& message) {
  if (ids.empty()) return 0;
  std::set<std::string> places;
  for (const auto& [id, position] : positions_) {
    for (std::string place = id.substr(0, id.find("::")); places.insert(place).second;)
      place.resize(std::min(place.rfind('/'), place.size()));
  }
  int added = 0;
  for (const std::string& id : ids) {
    const std::string file = id.substr(0, id.find("::"));
    const auto stand_in = positions_.find(file);
    const bool left_out =
        stand_in != positions_.end() && !IsRed(report_.tests(stand_in->second).outcome());
    if (places.contains(id) || left_out || !positions_.emplace(id, report_.tests_size()).second)
      continue;
    pb::TestResult& test = *report_.add_tests() = WholeEntry(id, pb::Outcome::not_run, message);
    test.set_entry(entry);
    ++added;
  }
  return added;
}

pb::TestResult WholeEntry(const std::string& entry, pb::Outcome::Value outcome,
                          const std::string& message) {
  pb::TestResult test;
  test.set_id(entry);
  test.set_entry(entry);
  test.set_classname("rankwatch");
  test.set_name(entry);
  test.set_outcome(outcome);
  test.set_message(message);
  return test;
}

pb::TestResult ExcusedEntry(const std::string& entry, const pb::Excuse& excuse,
                            const WaiverIndex& waivers) {
  pb::TestResult test = WholeEntry(entry, OutcomeOf(excuse), excuse.reason());
  if (const pb::Waiver* waiver = waivers.OfEntry(entry)) Waive(*waiver, test);
  return test;
}

int EntryResults::Count(pb::Outcome::Value outcome) const {
  return static_cast<int>(std::ranges::count(report_.tests().begin() + first_test_,
                                             report_.tests().end(), outcome,
                                             &pb::TestResult::outcome));
}

bool EntryResults::HasRed() const {
  return rankwatch::HasRed(report_, first_test_, first_finding_);
}

bool HasRed(const pb::Report& report, int first_test, int first_finding) {
  return std::any_of(report.tests().begin() + first_test, report.tests().end(),
                     [](const pb::TestResult& test) { return IsRed(test.outcome()); }) ||
         std::any_of(
             report.findings().begin() + first_finding, report.findings().end(),
             [](const pb::Finding& finding) { return finding.severity() == pb::Severity::error; });
}

}  // namespace rankwatch
