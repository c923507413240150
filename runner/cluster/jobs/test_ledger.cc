#include "runner/cluster/jobs/test_ledger.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "proto/results.h"
#include "runner/framework/framework.h"

namespace rankwatch {
namespace {

// Whether all that a gang had left to do when it was cut short was to exit well.
bool WasCutAtExit(const pb::Entry& entry, const GangRecord& gang, const GangResults& results) {
  const auto exited_well = [](const auto& worker) {
    const WorkerRecord& rank = worker.second;
    return rank.start.wireup() ||
           (rank.end && rank.end->has_exit_code() && rank.end->exit_code() == 0);
  };
  // An isolated worker lists the later tests too, and leaves them to others.
  const auto was_to_come = [&](const pb::TestResult& test) {
    return entry.isolate() ? test.running() : test.outcome() == pb::Outcome::not_run;
  };
  return gang.cut_short && !std::ranges::all_of(gang.workers, exited_well) &&
         std::ranges::none_of(results.tests, was_to_come);
}

// What a resumed run need not find out again. A hang or a death at exit comes only after the tests
// that cause it.
GangResults LastingResults(const pb::Entry& entry, const GangRecord& gang, GangResults results) {
  if (WasCutAtExit(entry, gang, results)) {
    std::erase_if(results.tests,
                  [](const pb::TestResult& test) { return test.outcome() == pb::Outcome::passed; });
  }
  return results;
}

}  // namespace

void TestLedger::Resume(const GangRecord& gang, GangResults results) {
  Settle(gang, LastingResults(entry_, gang, std::move(results)), false);
  tests_.resumed = !tests_.done.empty();
}

TestLedger::Change TestLedger::Apply(const GangRecord& gang, const GangResults& results) {
  ++tests_.launches;
  const std::optional<Retry> retry = gang.start.attempt() > 0 ? NextRetry() : std::nullopt;
  if (retry) {
    Settle(gang, results, true);
    // A retry that gave its test no result would give none the next time.
    const auto left = retries_.find(retry->test);
    if (left != retries_.end() && left->second < gang.start.attempt()) retries_.erase(left);
    return {};
  }
  const size_t pending_before = CountPending();
  const size_t fatal_before = tests_.fatal_collectors.size();
  // A test that was running on a node that vanished is not tried on the next node.
  Change change{.settled = Settle(gang, results, true), .was_collected = tests_.collected};
  if (!tests_.collected && gang.collected)
    tests_.known.assign(gang.names.begin(), gang.names.end());
  tests_.collected = tests_.collected || gang.collected;
  change.fewer_pending =
      CountPending() < pending_before || tests_.fatal_collectors.size() > fatal_before;
  change.found_tests = change.was_collected && !gang.cut_short && IsScripted(entry_) && Learn(gang);
  return change;
}

bool TestLedger::AnyPending() const { return !tests_.collected || CountPending() > 0; }

std::optional<TestLedger::Retry> TestLedger::NextRetry() const {
  if (retries_.empty()) return std::nullopt;
  return Retry{retries_.begin()->first, retries_.begin()->second + 1};
}

size_t TestLedger::CountPending() const {
  return std::ranges::count_if(tests_.known,
                               [&](const pb::TestName& test) { return tests_.IsPending(test); });
}

bool TestLedger::Settle(const GangRecord& gang, const GangResults& results, bool skip_interrupted) {
  bool settled = false;
  for (const pb::TestResult& test : results.tests) {
    if (test.outcome() == pb::Outcome::not_run && !(skip_interrupted && test.running())) continue;
    const bool fatal =
        test.phase() == pb::Phase::collection && test.outcome() != pb::Outcome::failed;
    const bool is_new = (fatal ? tests_.fatal_collectors : tests_.done).insert(test.id()).second;
    if (!is_new && gang.start.attempt() == 0) continue;
    // A file that merely fails in collection does so again, and is no progress.
    settled = settled || fatal || gang.collected || !FrameworkOf(entry_).Collects();
    if (IsRed(test.outcome())) red_.insert(test.id());
    if (test.outcome() == pb::Outcome::passed) red_.erase(test.id());
    retries_.erase(test.id());
    if (IsRetriable(entry_, gang, test) && gang.start.attempt() < entry_.retries())
      retries_[test.id()] = gang.start.attempt();
  }
  return settled;
}

bool TestLedger::Learn(const GangRecord& gang) {
  std::set<std::string> ids;
  for (const pb::TestName& test : tests_.known) ids.insert(test.id());
  std::ranges::copy_if(gang.names, std::back_inserter(tests_.known),
                       [&](const pb::TestName& test) { return !ids.contains(test.id()); });
  return tests_.known.size() > ids.size();
}

}  // namespace rankwatch
