// The half of Verdict that turns what it has taken in into a report.
#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <set>

#include "runner/framework/framework.h"
#include "runner/text/checksum.h"
#include "runner/verdict/findings/lost_records.h"
#include "runner/verdict/gpu/gpu_evidence.h"
#include "runner/verdict/results/failure_rates.h"
#include "runner/verdict/results/infrastructure.h"
#include "runner/verdict/results/interruption.h"
#include "runner/verdict/results/tolerance.h"
#include "runner/verdict/results/verdict.h"

namespace rankwatch {
namespace {

constexpr int kSchemaVersion = 1;

void AddLibraries(const std::map<int, GangRecord>& gangs, pb::Report& report) {
  std::map<std::tuple<std::string, std::string, std::string>, const pb::Library*> libraries;
  for (const auto& [id, gang] : gangs) {
    for (const pb::Event& event : gang.evidence) {
      const pb::Library& library = event.library_loaded().library();
      if (event.has_library_loaded())
        libraries[{library.name(), library.version(), library.path()}] = &library;
    }
  }
  for (const auto& [key, library] : libraries) *report.add_libraries() = *library;
}

// They were not cut short from outside: the run itself stopped.
void ExplainHalt(pb::Report& report) {
  for (pb::TestResult& test : *report.mutable_tests()) {
    if (test.outcome() != pb::Outcome::not_run) continue;
    test.set_running(false);
    test.set_message("--fail-fast ended the run");
  }
}

}  // namespace

pb::Report Verdict::Report() const {
  using google::protobuf::util::TimeUtil;
  pb::Report report;
  report.set_schema_version(kSchemaVersion);
  report.set_name(run_.plan().name());
  report.set_started(TimeUtil::ToString(TimeUtil::SecondsToTimestamp(started_ / 1'000'000'000)));
  report.set_started_ns(started_);
  report.set_duration_s(Seconds(latest_ - started_));
  *report.mutable_labels() = run_.plan().labels();
  report.mutable_nodes()->Add(nodes_.begin(), nodes_.end());
  *report.mutable_waivers() = WaiversOfPlatform(run_.plan(), nodes_);
  std::vector<pb::Problem> losses;
  for (const pb::Entry& entry : run_.plan().entries()) AddEntry(entry, report, losses);
  AddLibraries(gangs_, report);
  AddShard(report);
  AddWitnesses(report);
  AddInterruptions(report);
  if (has_gaps_) NoteLostRecordsOfRun(report);
  if (halted_ && !interruption_) ExplainHalt(report);
  const auto problem = [&](const std::string& summary) {
    *report.add_problems() = ProblemOf("", summary);
  };
  std::ranges::for_each(damage_, problem);
  if (dropped_.contains("")) problem(dropped_.at("").reason());
  // A waiver or a requirement says that it is fine not to run; a lack of GPUs does not.
  const bool any_ran = (!gangs_.empty() || !excused_.empty()) &&
                       std::ranges::any_of(report.tests(), [](const pb::TestResult& test) {
                         return test.outcome() != pb::Outcome::not_run;
                       });
  const bool nothing_left =
      run_.plan().narrowed() && run_.plan().entries().empty() && run_.plan().filters().empty();
  if (!Finished() && !interruption_ && !dropped_.contains("")) {
    problem(
        "the run has not finished: it is still going, it was killed, or its journal is cut off");
  } else if (report.problems().empty() && halted_ && !HasRed(report)) {
    problem("--fail-fast ended the run at a failure that was then forgiven");
  } else if (report.problems().empty() && !any_ran && !HasRed(report) && !nothing_left) {
    const std::string why = !run_.plan().filters().empty()    ? ": --filter selects none"
                            : run_.plan().shard().count() > 1 ? ": none falls to this shard"
                                                              : "";
    problem("no test ran" + why);
  }
  report.set_exit_status(!report.problems().empty() ? 3 : static_cast<int>(HasRed(report)));
  report.mutable_problems()->Add(losses.begin(), losses.end());
  report.set_complete(report.problems().empty());
  return report;
}

const std::set<int>& Verdict::GangsOf(const pb::Entry& entry) const {
  static const std::set<int> kNone;
  const auto found = gangs_of_entry_.find(entry.name());
  return found == gangs_of_entry_.end() ? kNone : found->second;
}

void Verdict::AddEntry(const pb::Entry& entry, pb::Report& report,
                       std::vector<pb::Problem>& losses) const {
  EntryResults results(report);
  std::vector<pb::Problem> problems;
  for (const int gang : GangsOf(entry)) {
    results.Add(gangs_.at(gang), ResultsOfGang(gang));
    if (problems.empty() && !IsMadeUpFor(gang)) problems = ResultsOfGang(gang).problems;
  }
  results.DropUnheard();
  results.AddFollowers();
  for (pb::Problem& problem : AddUnstarted(entry, results)) problems.push_back(std::move(problem));
  const bool undisturbed = Finished() && !interruption_ &&
                           (silences_.empty() || OutlastsLostNodes()) && !halted_ &&
                           damage_.empty();
  if (undisturbed) AddCoverage(entry, results);
  std::string missing = undisturbed && !results.HasRed() ? WhatIsMissing(entry, results) : "";
  if (const int unfound = AddUnfound(entry, results);
      unfound > 0 && undisturbed && !results.HasRed() && !HasUnknownTests(entry))
    missing = fmt::format(
        "{} of the tests to run again were not collected: their ids have changed, or they are gone",
        unfound);
  if (problems.empty() && !missing.empty()) problems.push_back(ProblemOf(entry.name(), missing));
  if (run_.plan().has_stress()) AddRates(entry, report);

  const pb::Waiver* waiver = WaiversInForce().OfEntry(entry.name());
  if (const std::string lost = undisturbed && problems.empty() && !waiver && results.HasRed()
                                   ? WhatIsLost(entry, results)
                                   : "";
      !lost.empty())
    losses.push_back(ProblemOf(entry.name(), lost));
  if (!waiver) return report.mutable_problems()->Add(problems.begin(), problems.end());
  for (const pb::Problem& problem : problems)
    report.add_notes(fmt::format("{}, which is waived: {}", entry.name(), problem.summary()));
  if (problems.empty() || results.HasTests()) return;
  pb::Excuse excuse;
  excuse.set_kind(pb::Excuse::refused);
  excuse.set_reason(problems[0].summary());
  results.AddWhole(ExcusedEntry(entry.name(), excuse, WaiversInForce()));
}

void Verdict::AddCoverage(const pb::Entry& entry, EntryResults& results) const {
  std::map<std::string, const pb::CoverageCheck*> last;  // By session.
  for (const int gang : GangsOf(entry)) {
    for (const auto& [number, worker] : gangs_.at(gang).workers) {
      for (const pb::CoverageCheck& check : worker.coverage) {
        const pb::CoverageCheck*& latest = last[check.session()];
        if (!latest || check.turn() >= latest->turn()) latest = &check;
      }
    }
  }
  for (const auto& [session, check] : last) {
    if (check->shortfall().empty()) continue;
    pb::TestResult whole = WholeEntry(entry.name(), pb::Outcome::failed, check->shortfall());
    if (const pb::Waiver* waiver = WaiversInForce().OfEntry(entry.name())) Waive(*waiver, whole);
    return results.MergeWhole(std::move(whole));
  }
}

void Verdict::AddRates(const pb::Entry& entry, pb::Report& report) const {
  const auto rounds = rounds_.find(entry.name());
  if (rounds == rounds_.end()) return;
  std::multimap<int, const GangResults*> kept;
  for (const int gang : GangsOf(entry)) {
    const int round = gangs_.at(gang).start.round();
    if (kept_rounds_.contains({entry.name(), round})) kept.emplace(round, &ResultsOfGang(gang));
  }
  const pb::FailureRates& rates = *report.add_stress() =
      FailureRatesOf(entry.name(), rounds->second, kept);
  if (rates.rounds() == 0) {
    report.add_notes(fmt::format(
        "{} was not repeated further: each test was skipped or left out, in all {} rounds",
        entry.name(), rounds->second));
  } else if (rates.rounds() < rounds->second) {
    report.add_notes(fmt::format("{}: no test ran in {} of {} rounds, which the rates leave out",
                                 entry.name(), rounds->second - rates.rounds(), rounds->second));
  }
}

bool Verdict::OutlastsLostNodes() const {
  return Finished() && !interruption_ &&
         std::ranges::all_of(run_.plan().entries(), RetriesLostNodes);
}

// Shards agree on who runs what if they agree on the entries, and on the tests of each that they
// share.
void Verdict::AddShard(pb::Report& report) const {
  if (run_.plan().shard().count() < 2) return;
  std::string division = run_.plan().division();
  for (const std::string& filter :
       std::set(run_.plan().filters().begin(), run_.plan().filters().end()))
    division += "\n" + filter;
  for (const pb::Entry& entry : run_.plan().entries()) {
    const auto divided = std::ranges::find_if(
        GangsOf(entry), [&](int id) { return !gangs_.at(id).divisions.empty(); });
    if (divided != GangsOf(entry).end()) division += gangs_.at(*divided).divisions.begin()->second;
  }
  report.mutable_shard()->set_index(run_.plan().shard().index());
  report.mutable_shard()->set_count(run_.plan().shard().count());
  report.mutable_shard()->set_division(ChecksumText(division));
}

void Verdict::AddInterruptions(pb::Report& report) const {
  if (interruption_ && run_.exec_ranks() > 1 && !gangs_.empty() &&
      WasProvoked(*interruption_, gangs_.begin()->second, report)) {
    return;
  }
  std::vector<pb::Event> silences = silences_;
  // By the run's end every agent has answered again, or been given up.
  std::erase_if(silences, [&](const pb::Event& silence) {
    return finishes_ > 0 && !IsGivenUp(silence.agent_lost());
  });
  const bool made_up_for =
      OutlastsLostNodes() && report.problems().empty() &&
      std::ranges::count(report.tests(), pb::Outcome::not_run, &pb::TestResult::outcome) == 0;
  ReportInterruptions(interruption_, silences, made_up_for, report);
}

void Verdict::AddWitnesses(pb::Report& report) const {
  std::set<std::string> notes;
  for (const auto& [id, gang] : gangs_) {
    std::ranges::copy(GpuNotes(gang), std::inserter(notes, notes.end()));
    for (const auto& [number, worker] : gang.workers) {
      report.set_witness(std::max(report.witness(), worker.start.tier()));
      notes.insert(worker.start.missing().begin(), worker.start.missing().end());
      if (!worker.stood_aside) continue;
      notes.insert(fmt::format(
          "rankwatch's {} plugin stood aside in {}: {}. From there on the command was watched "
          "as a whole, with no result, time limit, waiver or retry for single tests.",
          FrameworkOf(EntryOf(gang)).is_python ? FrameworkOf(EntryOf(gang)).name : "pytest",
          gang.start.entry(), *worker.stood_aside));
    }
  }
  report.mutable_notes()->Add(notes.begin(), notes.end());
}

}  // namespace rankwatch
