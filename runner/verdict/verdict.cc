#include "runner/verdict/verdict.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <unordered_map>

#include "runner/verdict/interruption.h"

namespace rankwatch {
namespace {

constexpr int kSchemaVersion = 1;

// A test is known to several gangs when a worker died before it, or when it was only listed.
void Merge(const pb::TestResult& later, pb::TestResult& result) {
  if (IsRed(result.outcome()) ||
      (later.outcome() == pb::Outcome::not_run && result.outcome() != pb::Outcome::not_run)) {
    return;
  }
  pb::TestResult merged = later;
  if (later.file().empty() && !result.name().empty()) {
    merged.set_classname(result.classname());
    merged.set_name(result.name());
    merged.set_file(result.file());
    merged.set_line(result.line());
  }
  result = std::move(merged);
}

void AddProblem(pb::Report& report, const std::string& entry, const std::string& summary) {
  pb::Problem& problem = *report.add_problems();
  problem.set_entry(entry);
  problem.set_summary(summary);
}

bool HasRed(const pb::Report& report, int first_test = 0, int first_finding = 0) {
  return std::any_of(report.tests().begin() + first_test, report.tests().end(),
                     [](const pb::TestResult& test) { return IsRed(test.outcome()); }) ||
         std::any_of(
             report.findings().begin() + first_finding, report.findings().end(),
             [](const pb::Finding& finding) { return finding.severity() == pb::Severity::error; });
}

}  // namespace

void Verdict::Add(const pb::Event& event) {
  if (event.has_run_started()) Start(event);
  latest_ = std::max(latest_, event.time_ns());
  if (event.has_run_finished()) Finish();
  if (event.has_run_interrupted()) Interrupt(event);
  if (event.has_agent_lost()) Lose(event);
  if (event.has_entry_dropped()) dropped_[event.entry_dropped().entry()] = event.entry_dropped();
  if (event.has_job_finished())
    finished_jobs_.emplace(event.job_finished().entry(), event.job_finished().job());
  if (event.gang() == 0) return;
  if (event.has_gang_started() && gangs_[event.gang()].start.entry().empty()) {
    gangs_of_entry_[event.gang_started().entry()].push_back(event.gang());
  }
  stale_.insert(event.gang());
  if (event.has_gang_ended()) return EndGang(event);
  GangRecord& gang = gangs_[event.gang()];
  gang.Add(event);
  if (const auto interruption = InterruptionIn(event, gang.Worker(event.worker()).start.host()))
    Interrupt(*interruption);
}

void Verdict::Start(const pb::Event& event) {
  started_ = started_ ? std::min(started_, event.time_ns()) : event.time_ns();
  run_ = event.run_started();
  if (run_.exec_ranks() > 0) return;
  // What ended the earlier attempt is history.
  for (auto& [id, gang] : gangs_) {
    if (gang.ended) continue;
    gang.ended = gang.cut_short = true;
    gang.cut_at = gang.cut_at.value_or(latest_);
    stale_.insert(id);
  }
  finishes_ = 0;
  damaged_bytes_ = 0;
  interruption_.reset();
  losses_.clear();
  dropped_.clear();
}

void Verdict::Finish() {
  ++finishes_;
  // By now every agent has answered again, or been given up.
  std::erase_if(losses_, [](const pb::Event& loss) {
    return loss.agent_lost().silent_s() < kSilenceOfTheLostS;
  });
}

void Verdict::Interrupt(const pb::Event& event) {
  if (interruption_ && interruption_->time_ns() <= event.time_ns()) return;
  interruption_ = event;
  for (const auto& [id, gang] : gangs_) {
    if (!gang.ended) Cut(id, event.time_ns());
  }
}

void Verdict::Lose(const pb::Event& event) {
  losses_.push_back(event);
  // The launcher may kill the coordinator before it has ended the agent's gangs.
  for (const auto& [id, gang] : gangs_) {
    if (interruption_ && !gang.ended && Touches(event, gang)) Cut(id, LastHeard(event));
  }
}

void Verdict::Cut(int gang, std::int64_t time) {
  std::optional<std::int64_t>& cut_at = gangs_[gang].cut_at;
  cut_at = std::min(cut_at.value_or(INT64_MAX), time);
  stale_.insert(gang);
}

void Verdict::EndGang(const pb::Event& event) {
  GangRecord& gang = gangs_[event.gang()];
  gang.ended = ++gang_ends_[event.gang()] >= std::max(1, run_.exec_ranks());
  if (!event.gang_ended().cut_short()) return;
  gang.cut_short = true;
  for (const pb::Event& loss : losses_) {
    if (Touches(loss, gang)) Cut(event.gang(), LastHeard(loss));
  }
}

const pb::Entry& Verdict::EntryOf(const GangRecord& gang) const {
  const auto& entries = run_.plan().entries();
  const auto found = std::ranges::find(entries, gang.start.entry(), &pb::Entry::name);
  return found == entries.end() ? pb::Entry::default_instance() : *found;
}

const GangResults& Verdict::ResultsOfGang(int gang) const {
  if (stale_.erase(gang) > 0)
    results_[gang] = ResultsOf(run_, EntryOf(gangs_.at(gang)), gangs_.at(gang));
  return results_[gang];
}

pb::Report Verdict::Report() const {
  using google::protobuf::util::TimeUtil;
  pb::Report report;
  report.set_schema_version(kSchemaVersion);
  report.set_name(run_.plan().name());
  report.set_started(TimeUtil::ToString(TimeUtil::SecondsToTimestamp(started_ / 1'000'000'000)));
  report.set_duration_s(Seconds(latest_ - started_));
  for (const pb::Entry& entry : run_.plan().entries()) AddEntry(entry, report);
  AddWitnesses(report);
  AddInterruptions(report);
  if (damaged_bytes_ > 0) {
    AddProblem(report, "",
               fmt::format("{} bytes of the journals are cut off or damaged", damaged_bytes_));
  }
  const bool any_ran =
      !gangs_.empty() && std::ranges::any_of(report.tests(), [](const pb::TestResult& test) {
        return test.outcome() != pb::Outcome::not_run;
      });
  if (!Finished() && !interruption_) {
    AddProblem(report, "", "the run has not finished: it is still going, or it was killed");
  } else if (report.problems().empty() && !any_ran && !HasRed(report)) {
    AddProblem(report, "", "no test ran");
  }
  report.set_complete(report.problems().empty());
  report.set_exit_status(!report.complete() ? 3 : static_cast<int>(HasRed(report)));
  return report;
}

void Verdict::AddEntry(const pb::Entry& entry, pb::Report& report) const {
  const int first_test = report.tests_size();
  const int first_finding = report.findings_size();
  const int first_problem = report.problems_size();
  std::unordered_map<std::string, int> positions;
  std::set<std::pair<std::string, std::string>> collection_deaths;
  const auto gangs = gangs_of_entry_.find(entry.name());
  for (const int gang : gangs == gangs_of_entry_.end() ? std::vector<int>() : gangs->second) {
    const GangResults& results = ResultsOfGang(gang);
    for (const pb::TestResult& test : results.tests) {
      const auto [position, is_new] = positions.emplace(test.id(), report.tests_size());
      if (is_new) *report.add_tests() = test;
      if (!is_new) Merge(test, *report.mutable_tests(position->second));
    }
    for (const Judgement& judgement : results.judgements) {
      // Each job of an entry, and each worker of xdist, collects the same file and dies of it.
      const pb::Finding& finding = judgement.finding;
      if (finding.phase() > pb::Phase::collection ||
          collection_deaths.emplace(finding.test(), finding.signature()).second) {
        *report.add_findings() = finding;
      }
    }
    if (report.problems_size() == first_problem)
      report.mutable_problems()->Add(results.problems.begin(), results.problems.end());
  }

  if (const auto dropped = dropped_.find(entry.name()); dropped != dropped_.end()) {
    if (!dropped->second.skipped())
      return AddProblem(report, entry.name(), dropped->second.reason());
    pb::TestResult& test = *report.add_tests();
    test.set_id(entry.name());
    test.set_entry(entry.name());
    test.set_classname("rankwatch");
    test.set_name(entry.name());
    test.set_outcome(pb::Outcome::skipped);
    test.set_message(dropped->second.reason());
  }
  if (!Finished() || interruption_ || !losses_.empty() || report.problems_size() > first_problem ||
      HasRed(report, first_test, first_finding)) {
    return;
  }
  const auto not_run = std::count_if(
      report.tests().begin() + first_test, report.tests().end(),
      [](const pb::TestResult& test) { return test.outcome() == pb::Outcome::not_run; });
  if (not_run > 0) {
    AddProblem(report, entry.name(),
               fmt::format("{} of its tests never ran, although none failed", not_run));
  } else if (report.tests_size() == first_test && entry.shard().count() < 2) {
    AddProblem(report, entry.name(), "no test ran: the command selects none");
  }
}

void Verdict::AddInterruptions(pb::Report& report) const {
  if (interruption_ && run_.exec_ranks() > 1 && !gangs_.empty() &&
      WasProvoked(*interruption_, gangs_.begin()->second, report)) {
    return;
  }
  ReportInterruptions(interruption_, losses_, report);
}

void Verdict::AddWitnesses(pb::Report& report) const {
  std::set<std::string> notes;
  for (const auto& [id, gang] : gangs_) {
    for (const auto& [number, worker] : gang.workers) {
      report.set_witness(std::max(report.witness(), worker.start.tier()));
      notes.insert(worker.start.missing().begin(), worker.start.missing().end());
    }
  }
  report.mutable_notes()->Add(notes.begin(), notes.end());
}

}  // namespace rankwatch
