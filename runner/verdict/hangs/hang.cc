#include "runner/verdict/hangs/hang.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>

#include "proto/standstill.h"
#include "runner/stack/frames.h"
#include "runner/text/first_line.h"
#include "runner/text/phrases.h"
#include "runner/verdict/causes/place.h"
#include "runner/verdict/collectives/absence.h"
#include "runner/verdict/hangs/circumstances.h"
#include "runner/verdict/hangs/stuck_kernels.h"
#include "runner/verdict/hangs/wait_chain.h"
#include "runner/verdict/hangs/wait_graph_builder.h"

namespace rankwatch {
namespace {

// The worker that failed first, or else one that has left the test; 0 when all are still in it.
int MissingWorker(const GangRecord& gang, const TestRecord* test) {
  const pb::Event* failure = test ? test->FirstFailure() : nullptr;
  if (failure && (gang.start.ranks() > 1 || gang.LaunchedRank(*failure))) return failure->worker();
  if (!test || gang.start.ranks() < 2) return 0;
  return test->results.empty() ? 0 : test->results.begin()->first;
}

void BlameMissingRank(const GangRecord& gang, const HangSnapshot& snapshot, const TestRecord& test,
                      int worker, Incident& hang) {
  const pb::Whereabouts where = hang.process.whereabouts();
  const pb::Event* first = test.FirstFailure();
  const std::optional<int> launched = first ? gang.LaunchedRank(*first) : std::nullopt;
  const int pid = launched ? first->test_failed().pid() : gang.Worker(worker).start.pid();
  const ProcessView* view = snapshot.Find(worker, pid);
  hang.worker = worker;
  hang.ending = nullptr;
  hang.process.Clear();
  hang.process.set_pid(pid);
  if (launched) hang.process.set_rank(*launched);
  if (view) *hang.process.mutable_command() = view->process.command();
  hang.process.mutable_whereabouts()->add_tests(where.tests(0));
  hang.process.mutable_whereabouts()->set_phase(pb::Phase::call);
  hang.tid = 0;
  hang.last_output = view ? snapshot.OutputOf(*view) : snapshot.OutputOf(worker);
  hang.diagnosis = {pb::Cause::rank_failed};
  if (first) {
    const pb::TestFailed& failure = first->test_failed();
    hang.process.mutable_whereabouts()->set_phase(failure.phase());
    *hang.process.add_threads()->mutable_python_stack() = failure.python_stack();
    hang.diagnosis.predicate = "failed, and its peers are stuck waiting for it";
    hang.diagnosis.evidence.push_back(failure.message());
    if (failure.python_stack().empty()) hang.diagnosis.mark = where.tests(0);
    if (!view) hang.last_output = failure.details();
  } else {
    const bool skipped = test.results.at(worker) == pb::TestFinished::SKIPPED;
    hang.diagnosis.predicate = fmt::format("{} the test, and its peers are stuck waiting for it",
                                           skipped ? "skipped" : "left");
    if (skipped) hang.diagnosis.evidence.push_back(test.ReadDetails().skip_reason);
    hang.diagnosis.mark = where.tests(0);
  }
}

void BlameThread(const HangSnapshot& snapshot, const ThreadView& blamed, Incident& hang) {
  const pb::Whereabouts own = hang.process.whereabouts();
  const bool is_itself =
      blamed.owner->worker == hang.worker && blamed.owner->process.pid() == hang.process.pid();
  const Stack told = hang.Thread().python_stack();
  hang.worker = blamed.owner->worker;
  hang.process = snapshot.WithStacks(*blamed.owner);
  hang.tid = blamed.thread->tid();
  hang.last_output = snapshot.OutputOf(*blamed.owner);
  if (!is_itself) hang.ending = nullptr;
  if (hang.Tests().size() < own.tests_size()) *hang.process.mutable_whereabouts() = own;
  // pytest-timeout's exception has the stack that py-spy may have missed.
  if (is_itself && !hang.ending && !told.empty() && hang.Thread().python_stack().empty()) {
    *std::ranges::find(*hang.process.mutable_threads(), hang.tid, &pb::Thread::tid)
         ->mutable_python_stack() = told;
  }
  const std::string place = PlaceOf(hang.Thread());
  hang.diagnosis.predicate =
      fmt::format("hung{} until {} {}", place.empty() ? "" : " in " + place,
                  own.tests().empty() ? "the worker" : "the test", hang.diagnosis.predicate);
  if (const std::string wait = WaitPhrase(hang.process, hang.Thread()); !wait.empty()) {
    hang.diagnosis.evidence.insert(hang.diagnosis.evidence.begin(), "it waits on " + wait);
  }
  if (hang.ending) return;  // Its diagnosis has them.
  std::ranges::copy(hang.process.missing(), std::back_inserter(hang.diagnosis.evidence));
}

// The rank that the recorders show the others waiting for; null if they do not. NCCL's collectives
// are only enqueued, so to be ahead is not yet to wait: the stacks or a majority must say so too.
const Participant* AwaitedRank(const HangSnapshot& snapshot, const std::vector<Absence>& absences) {
  const auto communicates = [&](const Participant* one) {
    const std::optional<ThreadView> seen = snapshot.TestThread(one->worker, one->pid);
    return seen && seen->summary->communicating;
  };
  for (const Absence& absence : absences) {
    const bool awaited = !absence.absent.front()->IsNccl() ||
                         absence.waiting.size() > absence.absent.size() ||
                         std::ranges::any_of(absence.waiting, communicates);
    if (absence.held_up || !awaited) continue;
    const auto outside = std::ranges::find_if_not(absence.absent, communicates);
    return outside != absence.absent.end() ? *outside : absence.absent.front();
  }
  return nullptr;
}

void BlameEndedRank(const HangSnapshot& snapshot, const Participant& absent, Incident& hang) {
  const pb::Whereabouts where = hang.process.whereabouts();
  hang.worker = absent.worker;
  hang.ending = nullptr;
  hang.process = absent.Process();
  *hang.process.mutable_whereabouts() = where;
  hang.tid = 0;
  hang.last_output = snapshot.OutputOf(absent.worker);
  hang.diagnosis = {
      pb::Cause::hang,
      fmt::format("had ended, and its peers waited for it until {} {}",
                  where.tests().empty() ? "the worker" : "the test", hang.diagnosis.predicate)};
}

// "ranks 0-2,4-7 in MPI_Barrier; rank 3 in load_tokenizer".
std::string RanksLine(const std::vector<pb::StackGroup>& groups) {
  std::vector<std::string> parts;
  for (const bool blamed : {false, true}) {
    for (const pb::StackGroup& group : groups) {
      if (group.blamed() == blamed && group.summary().starts_with("rank"))
        parts.push_back(group.summary());
    }
  }
  return parts.size() < 2 ? "" : fmt::format("{}", fmt::join(parts, "; "));
}

std::string FailerPhrase(const GangRecord& gang, const pb::Event& failure) {
  const std::optional<int> rank = gang.LaunchedRank(failure);
  if (!rank && gang.start.ranks() < 2) return "the test";
  return RanksPhrase({rank.value_or(gang.Worker(failure.worker()).start.rank())});
}

// The other ranks of a launcher in the command, which share a worker, that are still in the test.
std::vector<ThreadView> LaunchedRanksIn(const HangSnapshot& snapshot, const Incident& hang) {
  std::vector<ThreadView> ranks;
  for (const ProcessView* view : snapshot.RankedProcesses()) {
    const pb::Whereabouts& where = view->process.whereabouts();
    if (where.role() == pb::Whereabouts::TEST_PROCESS &&
        view->process.pid() != hang.process.pid() && !where.tests().empty() &&
        InSameTest(where, hang.process.whereabouts()))
      ranks.push_back(HangSnapshot::MainThread(*view));
  }
  return ranks;
}

// The ends of the gang's waits, and the ranks that a test has started.
std::vector<ThreadView> PossiblePeers(const HangSnapshot& snapshot,
                                      std::vector<ThreadView> awaited) {
  for (const ProcessView* view : snapshot.RankedProcesses())
    awaited.push_back(HangSnapshot::MainThread(*view));
  return awaited;
}

// Whether another rank has as good a claim to the blame, so that only its number has spared it.
bool HasRival(const ThreadView& blamed, const std::vector<ThreadView>& awaited) {
  std::map<std::string_view, int> sharing;
  for (const ThreadView& one : awaited) ++sharing[one.summary->likeness];
  return blamed.owner->process.stop_signal().empty() &&
         std::ranges::any_of(awaited, [&](const ThreadView& one) {
           return one.summary->likeness != blamed.summary->likeness && !one.summary->lost &&
                  !one.summary->communicating &&
                  sharing[one.summary->likeness] == sharing[blamed.summary->likeness];
         });
}

void NoteProgress(const GangRecord& gang, const HangSnapshot& snapshot,
                  const std::vector<ThreadView>& awaited, Incident& hang) {
  hang.progress = ProgressOf(gang, snapshot, hang);
  // It takes some seconds to tell a rank that spins in a collective from one that computes.
  constexpr double kLeastLimitS = 10;
  const bool may_spin = std::ranges::any_of(
      awaited, [](const ThreadView& one) { return one.summary->communicating; });
  if (hang.progress == "working" && may_spin && hang.limit_s < kLeastLimitS) {
    hang.progress.clear();
    return;
  }
  if (hang.progress == "working") {
    hang.diagnosis.evidence.emplace_back(
        "the test was still making progress, so it may only be slow");
  } else if (const std::optional<double> quiet_s = snapshot.QuietS();
             quiet_s && !hang.stalled && hang.limit_s > 0) {
    hang.diagnosis.evidence.push_back("nothing had made progress for " + SecondsPhrase(*quiet_s));
  }
}

}  // namespace

void ExplainHang(const GangRecord& gang, Incident& hang) {
  const TestRecord* test = hang.Tests().empty() ? nullptr : gang.Test(hang.Tests()[0]);
  const std::int64_t since = test ? test->started : 0;
  const HangSnapshot snapshot(gang, hang.time, since);
  const WaitGraph waits = BuildWaitGraph(snapshot);
  std::vector<ThreadView> ranks;
  std::vector<ThreadView> starts;  // Those still in the test.
  std::vector<int> unseen;         // Ranks whose stacks are lost.
  for (const auto& [worker, record] : gang.workers) {
    const auto start = snapshot.TestThread(
        worker, worker == hang.worker ? hang.process.pid() : record.start.pid());
    if (record.start.wireup()) continue;
    if (start ? start->summary->lost : gang.has_gaps) unseen.push_back(record.start.rank());
    if (!start) continue;
    if (gang.start.ranks() > 1) ranks.push_back(*start);
    const bool has_left = record.at_gate || (test && test->results.contains(worker));
    if (worker == hang.worker || !hang.ends_worker || !has_left) starts.push_back(*start);
  }
  std::ranges::copy(LaunchedRanksIn(snapshot, hang), std::back_inserter(starts));
  std::vector<ThreadView> awaited(starts.size());
  std::ranges::transform(starts, awaited.begin(), std::bind_front(&WaitGraph::Blame, &waits));
  const int missing = hang.ends_worker ? MissingWorker(gang, test) : 0;
  const bool all_wait =
      !awaited.empty() && std::ranges::all_of(awaited, [](const ThreadView& seen) {
        return seen.summary->communicating;
      });
  const std::vector<Communicator> communicators = CommunicatorsOf(gang, &hang);
  const Participant* absent = AwaitedRank(snapshot, AbsencesOf(communicators, hang));
  const std::optional<ThreadView> on_gpu = ThreadBehindOwnKernel(gang, snapshot, hang);
  if (missing != 0 && (all_wait || hang.diagnosis.cause == pb::Cause::rank_failed ||
                       (absent && absent->worker == missing))) {
    hang.stacks = snapshot.Merge(std::nullopt, ranks);
    BlameMissingRank(gang, snapshot, *test, missing, hang);
    AddWaitForMissingRank(gang, awaited, hang);
  } else if (absent && absent->gone) {
    hang.stacks = snapshot.Merge(std::nullopt, ranks);
    BlameEndedRank(snapshot, *absent, hang);
    AddWaitForMissingRank(gang, awaited, hang);
  } else if (!awaited.empty()) {
    const std::optional<ThreadView> late =
        absent ? snapshot.TestThread(absent->worker, absent->pid) : std::nullopt;
    const ThreadView blamed = on_gpu ? *on_gpu : late ? waits.Blame(*late) : OddOneOut(awaited);
    hang.diagnosis.cause = pb::Cause::hang;
    hang.stacks = snapshot.Merge(blamed, ranks);
    BlameThread(snapshot, blamed, hang);
    if (!on_gpu && !late && HasRival(blamed, awaited))
      hang.diagnosis.predicate.insert(hang.diagnosis.predicate.find(" until "),
                                      ", or waited for another rank,");
    const auto own = std::ranges::find(awaited, blamed.thread, &ThreadView::thread);
    AddWaitChain(gang, waits,
                 own == awaited.end() ? (on_gpu ? blamed : late.value_or(blamed))
                                      : starts[own - awaited.begin()],
                 PossiblePeers(snapshot, awaited), late.has_value(), hang);
    AddCircumstances(gang, snapshot, hang);
    AddStuckKernel(gang, hang);
    if (const pb::Event* failure = test && hang.ends_worker ? test->FirstFailure() : nullptr) {
      hang.diagnosis.evidence.push_back(fmt::format("{} had already failed: {}",
                                                    FailerPhrase(gang, *failure),
                                                    FirstLineOf(failure->test_failed().message())));
    }
  }
  if (std::string line = RanksLine(hang.stacks); !line.empty())
    hang.diagnosis.evidence.push_back(std::move(line));
  if (!unseen.empty())
    hang.diagnosis.evidence.push_back("the stacks of " + RanksPhrase(unseen) + " are missing");
  NoteProgress(gang, snapshot, awaited, hang);
}

std::string ProgressOf(const GangRecord& gang, const HangSnapshot& snapshot, const Incident& hang) {
  const std::optional<double> quiet_s = snapshot.QuietS();
  if (!quiet_s) return "";
  if (hang.stalled || hang.diagnosis.cause == pb::Cause::rank_failed) return "none";
  const TestRecord* test = hang.Tests().empty() ? nullptr : gang.Test(hang.Tests()[0]);
  const double lasted_s = Seconds(hang.time - (test ? test->started : gang.earliest));
  return *quiet_s < LastStretchS(hang.limit_s > 0 ? hang.limit_s : lasted_s) ? "working" : "none";
}

}  // namespace rankwatch
