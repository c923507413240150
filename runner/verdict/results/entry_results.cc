#include "runner/verdict/results/entry_results.h"

#include <algorithm>
#include <ranges>

#include "runner/verdict/results/tolerance.h"

namespace rankwatch {
namespace {

// Which result of a test stands when several gangs give one: a worker died before it, it was only
// listed, or it is repeated.
int Weight(const pb::TestResult& test) {
  if (IsRed(test.outcome()) || test.outcome() == pb::Outcome::flaky) return 4;
  if (test.outcome() == pb::Outcome::waived) return 3;
  if (test.outcome() == pb::Outcome::passed) return 2;
  return test.outcome() == pb::Outcome::not_run && test.follows().empty() ? 0 : 1;
}

bool Replaces(const pb::TestResult& later, const pb::TestResult& result) {
  return Weight(result) < 4 && Weight(later) >= Weight(result);
}

// A file or a whole command is named as pytest names a file that fails in collection.
void AddNames(pb::TestName name, pb::TestResult& result) {
  result.set_classname(std::move(*name.mutable_classname()));
  result.set_name(std::move(*name.mutable_name()));
  result.set_file(std::move(*name.mutable_file()));
  result.set_line(name.line());
  if (!result.name().empty()) return;
  std::string text = result.id();
  if (result.phase() == pb::Phase::collection) {
    result.set_file(text);
    if (text.ends_with(".py")) text.resize(text.size() - 3);
    std::ranges::replace(text, '/', '.');
  } else {
    result.set_classname("rankwatch");
  }
  result.set_name(text);
}

// The earlier names stay, unless `later` has a file.
void Replace(pb::TestResult later, pb::TestResult& result) {
  if (later.file().empty() && !result.name().empty()) {
    later.set_classname(result.classname());
    later.set_name(result.name());
    later.set_file(result.file());
    later.set_line(result.line());
  }
  result = std::move(later);
}

pb::Attempt AttemptOf(const pb::TestResult& test) {
  pb::Attempt attempt;
  attempt.set_outcome(IsRed(test.unwaived_outcome()) ? test.unwaived_outcome() : test.outcome());
  attempt.set_duration_s(test.duration_s());
  attempt.set_message(test.message());
  attempt.set_details(test.details());
  attempt.set_output(test.output());
  attempt.set_infrastructure(!test.infrastructure_reason().empty());
  *attempt.mutable_sites() = test.sites();
  return attempt;
}

// Returns its number.
int AddLaunch(const GangRecord& gang, pb::Report& report) {
  std::set<std::string> hosts;
  std::set<std::string> gpus;
  for (const auto& [number, worker] : gang.workers) {
    if (!worker.start.host().empty()) hosts.insert(worker.start.host());
    for (const std::string& gpu : worker.start.gpus()) gpus.insert(worker.start.host() + ":" + gpu);
  }
  pb::Launch& launch = *report.add_launches();
  launch.set_entry(gang.start.entry());
  launch.mutable_hosts()->Add(hosts.begin(), hosts.end());
  launch.mutable_gpus()->Add(gpus.begin(), gpus.end());
  launch.set_duration_s(gang.latest > gang.earliest ? Seconds(gang.latest - gang.earliest) : 0);
  launch.set_attempt(gang.start.attempt());
  return report.launches_size();
}

// Only a lost node leaves a test with no result and a retry. Once that has a result, the first try
// counts as a red one.
void BlameLostNode(const pb::TestResult& retry, pb::TestResult& result) {
  if (!IsPass(retry.outcome()) && !IsRed(retry.outcome())) return;
  result.set_running(false);
  result.set_outcome(pb::Outcome::crashed);
  result.set_cause(pb::Cause::Value_Name(pb::Cause::lost_agent));
  result.set_message("its node was lost");
  result.set_infrastructure(true);
  result.set_infrastructure_reason("a lost node");
}

}  // namespace

RepeatKey RepeatKeyOf(const Judgement& judgement) {
  const pb::Finding& finding = judgement.finding;
  return {judgement.test, finding.test(), finding.signature(), finding.severity()};
}

void EntryResults::Add(const GangRecord& gang, const GangResults& results) {
  const bool is_retry = gang.start.attempt() > 0;
  const int launch = AddLaunch(gang, report_);
  for (const Judgement& judgement : results.judgements) {
    // Each job of an entry, and each worker of xdist, collects the same file and dies of it.
    const pb::Finding& finding = judgement.finding;
    const bool is_new = told_.insert(RepeatKeyOf(judgement)).second;
    // It tells how to get the death again, which the test alone does not give.
    if (IsConfirmedBy(gang, judgement.test) && judgement.outcome != pb::Outcome::not_run)
      NoteOrderDependence(judgement);
    if (is_retry && JoinDeviceStack(judgement)) continue;
    if (!is_new && (is_retry || finding.phase() <= pb::Phase::collection)) continue;
    findings_of_[judgement.test].push_back(report_.findings_size());
    *report_.add_findings() = finding;
  }
  for (const pb::TestResult& test : results.tests) {
    // A listing is never the last word on its tests.
    if (test.outcome() == pb::Outcome::not_run && !is_retry && !gang.start.listing()) {
      const bool ran = results.judged_by_status && gang.Test(test.id());
      (ran ? unheard_ : left_by_job_[gang.start.job()]).insert(test.id());
    }
    if (is_retry && results.tests.size() == 1 && IsPass(test.outcome())) NotePassAlone(test.id());
    if (!CountsAsTry(gang, test)) continue;
    const bool is_new = !positions_.Find(test.id());
    pb::TestResult& result = Place(test.id());
    if (is_retry && result.running() && gang.Test(test.id())) BlameLostNode(test, result);
    if (is_retry && IsRed(result.outcome())) {
      AddRetry(test, result);
    } else if (is_new || Replaces(test, result)) {
      pb::TestResult named = test;
      if (test.name().empty()) AddNames(gang.names.NameOf(test.id()), named);
      Replace(std::move(named), result);
      result.set_launch(launch);
    }
  }
  if (results.ran_the_rest) unheard_.merge(left_by_job_[gang.start.job()]);
}

pb::TestResult& EntryResults::Place(const std::string& id) {
  if (const int* position = positions_.Find(id)) return *report_.mutable_tests(*position);
  positions_[id] = report_.tests_size();
  return *report_.add_tests();
}

void EntryResults::NoteOrderDependence(const Judgement& again) {
  for (const int position : findings_of_[again.test]) {
    pb::Finding& finding = *report_.mutable_findings(position);
    if (finding.signature() != again.finding.signature() ||
        finding.reproduce() == again.finding.reproduce())
      continue;
    finding.add_evidence("the test passed alone, and this came again behind the tests before it");
    finding.set_reproduce(again.finding.reproduce());
  }
}

bool EntryResults::JoinDeviceStack(const Judgement& again) {
  if (again.finding.device_stack().empty()) return false;
  for (const int position : findings_of_[again.test]) {
    pb::Finding& first = *report_.mutable_findings(position);
    if (first.cause() != again.finding.cause()) continue;
    if (!first.device_stack().empty()) return first.kernel() == again.finding.kernel();
    *first.mutable_device_stack() = again.finding.device_stack();
    first.set_kernel(again.finding.kernel());
    first.add_evidence("the kernel and its stack trace are from a retry with CUDA core dumps");
    return true;
  }
  return false;
}

void EntryResults::NotePassAlone(const std::string& id) {
  const int* position = positions_.Find(id);
  if (!position || *position == first_test_) return;
  pb::TestResult& result = *report_.mutable_tests(*position);
  if (IsRed(result.outcome()) && result.follows().empty()) result.set_passed_alone(true);
}

void EntryResults::MergeWhole(pb::TestResult entry) {
  const int* position = positions_.Find(entry.id());
  if (!position) return AddWhole(std::move(entry));
  pb::TestResult& result = *report_.mutable_tests(*position);
  if (Replaces(entry, result)) Replace(std::move(entry), result);
}

void EntryResults::AddFollowers() {
  std::unordered_map<std::string, pb::Finding*> first_with;  // By signature.
  for (pb::Finding& finding : *report_.mutable_findings() | std::views::drop(first_finding_)) {
    finding.clear_followers();
    pb::Finding*& first = first_with[finding.signature()];
    if (!first || finding.severity() < first->severity()) first = &finding;
  }
  for (const pb::TestResult& test : report_.tests() | std::views::drop(first_test_)) {
    const auto cause = test.follows().empty() ? first_with.end() : first_with.find(test.follows());
    if (cause != first_with.end()) cause->second->add_followers(test.id());
  }
}

void EntryResults::DropUnheard() {
  if (unheard_.empty()) return;
  auto& tests = *report_.mutable_tests();
  tests.erase(std::remove_if(tests.begin() + first_test_, tests.end(),
                             [&](const pb::TestResult& test) {
                               return test.outcome() == pb::Outcome::not_run &&
                                      unheard_.contains(test.id());
                             }),
              tests.end());
  positions_ = {};
  for (int position = first_test_; position < tests.size(); ++position)
    positions_[tests[position].id()] = position;
}

void EntryResults::AddRetry(const pb::TestResult& retry, pb::TestResult& result) {
  // The framework's own reruns are parts of the first try.
  if (!result.attempts().empty() && result.attempts(0).by_framework()) result.clear_attempts();
  if (HasFailed(retry)) *result.add_attempts() = AttemptOf(retry);
  if (retry.infrastructure()) result.set_infrastructure(true);
  if (HasFailed(retry) && retry.follows().empty()) result.clear_follows();
  if (!IsPass(retry.outcome())) return;
  *result.mutable_properties() = retry.properties();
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
  for (const std::string_view id : positions_.Keys().All()) {
    for (std::string place(id.substr(0, id.find("::"))); places.insert(place).second;)
      place.resize(std::min(place.rfind('/'), place.size()));
  }
  int added = 0;
  for (const std::string& id : ids) {
    const std::string file = id.substr(0, id.find("::"));
    const int* stand_in = positions_.Find(file);
    const bool left_out = stand_in && !IsRed(report_.tests(*stand_in).outcome());
    if (places.contains(id) || left_out || positions_.Find(id)) continue;
    pb::TestResult& test = Place(id) = WholeEntry(id, pb::Outcome::not_run, message);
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
