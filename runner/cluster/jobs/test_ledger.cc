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
  // The tests that an earlier gang has told of have a result here only once they have started.
  const bool started_all = entry.isolate() || std::ssize(gang.tests) >= gang.told_before;
  return gang.cut_short && started_all && !std::ranges::all_of(gang.workers, exited_well) &&
         std::ranges::none_of(results.tests, was_to_come);
}

// What a resumed run need not find out again. A hang or a death at exit comes only after the tests
// that cause it.
GangResults LastingResults(const pb::Entry& entry, const GangRecord& gang, GangResults results) {
  if (WasCutAtExit(entry, gang, results)) {
    for (const pb::TestResult& test : std::exchange(results.tests, {})) {
      if (test.outcome() != pb::Outcome::passed) results.tests.push_back(test);
    }
  }
  return results;
}

}  // namespace

void TestLedger::Resume(const GangRecord& gang, GangResults results) {
  for (const pb::TestResult& test : results.tests) {
    if (test.outcome() == pb::Outcome::not_run) untried_.insert(test.id());
  }
  if (results.ran_the_rest) untried_.clear();
  resumed_collection_ =
      resumed_collection_ || gang.collected || !gang.names.empty() || results.judged_by_status;
  Settle(gang, LastingResults(entry_, gang, std::move(results)), false);
  tests_.resumed = !tests_.done.empty();
}

bool TestLedger::HasResumedAll() const {
  return resumed_collection_ && std::ranges::all_of(untried_, [&](const std::string& id) {
           return tests_.done.contains(id);
         });
}

TestLedger::Change TestLedger::Apply(const GangRecord& gang, const GangResults& results) {
  ++tests_.launches;

  const std::optional<Retry> retry = gang.start.attempt() > 0 ? NextRetry() : std::nullopt;
  fixture_deaths_.Note(results);
  if (retry) {
    // A retry that gives its test no result would give none the next time.
    std::map<std::string, std::pair<int, bool>> tries;
    for (const std::string& test : retry->confirms.empty() ? retry->tests : retry->confirms)
      tries[test] = retries_.at(test).Progress();
    Settle(gang, results, true);
    std::erase_if(tries, [&](const auto& tried) {
      return !retries_.contains(tried.first) || retries_.at(tried.first).Progress() != tried.second;
    });
    // But one of several followers may have ended the worker before the others.
    if (!retry->confirms.empty() || tries.size() == retry->tests.size()) {
      for (const auto& [test, before] : tries) retries_.erase(test);
    }
    return {};
  }
  const size_t pending_before = CountPending();
  const size_t fatal_before = tests_.fatal_collectors.size();
  // A test that was running on a node that vanished is not tried on the next node.
  Change change{.settled = Settle(gang, results, true), .was_collected = tests_.collected};
  if (!tests_.collected && gang.collected) Learn(gang);
  tests_.collected = tests_.collected || gang.collected;
  change.found_fatal_file = tests_.fatal_collectors.size() > fatal_before;
  change.fewer_pending = CountPending() < pending_before || change.found_fatal_file;
  change.found_tests = change.was_collected && !gang.cut_short && IsScripted(entry_) && Learn(gang);
  return change;
}

bool TestLedger::AnyPending() const { return !tests_.collected || CountPending() > 0; }

std::optional<TestLedger::Retry> TestLedger::NextRetry() const {
  for (const auto& [test, due] : retries_) {
    if (!due.passed_alone && due.follows.empty())
      return Retry{{test}, due.tries + 1, due.order != nullptr, {}, due.hosts};
  }
  const auto to_confirm =
      std::ranges::find_if(retries_, [](const auto& due) { return due.second.passed_alone; });
  if (to_confirm == retries_.end()) return RetryOfFollowers();
  const Order& order = to_confirm->second.order;
  Retry retry;
  for (auto test = order->begin(), next = test; test != order->end(); ++test) {
    const auto due = retries_.find(*test);
    if (due == retries_.end() || due->second.order != order) continue;
    retry.tests.insert(retry.tests.end(), std::exchange(next, test + 1), test + 1);
    retry.confirms.push_back(*test);
    retry.attempt = std::max(retry.attempt, due->second.tries + 1);
  }
  return retry;
}

std::optional<TestLedger::Retry> TestLedger::RetryOfFollowers() const {
  std::set<std::string> hopeless;
  for (const auto& [fixture, signature] : GivenUp()) hopeless.insert(signature);
  const auto first = std::ranges::find_if(
      retries_, [&](const auto& due) { return !hopeless.contains(due.second.follows); });
  if (first == retries_.end()) return std::nullopt;
  Retry retry{.attempt = first->second.tries + 1, .hosts_to_avoid = first->second.hosts};
  for (const std::string_view id : tests_.known.All()) {
    const auto due = retries_.find(std::string(id));
    if (due != retries_.end() && due->second.follows == first->second.follows &&
        due->second.tries == first->second.tries)
      retry.tests.emplace_back(id);
  }
  if (retry.tests.empty()) retry.tests.push_back(first->first);
  return retry;
}

size_t TestLedger::CountPending() const {
  return std::ranges::count_if(tests_.known.All(),
                               [&](std::string_view id) { return tests_.IsPending(id); });
}

bool TestLedger::Settle(const GangRecord& gang, const GangResults& results, bool skip_interrupted) {
  bool settled = false;
  std::map<int, Order> orders;
  for (const pb::TestResult& test : results.tests) {
    // It may have lost its agent, its witness or its plugin.
    const bool was_interrupted =
        test.running() ||
        ((!results.problems.empty() || results.judged_by_status) && gang.Test(test.id()));
    const bool is_spent = was_interrupted || gang.given_up.contains(test.id());
    if (test.outcome() == pb::Outcome::not_run && !(skip_interrupted && is_spent)) continue;
    const bool fatal =
        test.phase() == pb::Phase::collection && test.outcome() != pb::Outcome::failed;
    const bool is_new = (fatal ? tests_.fatal_collectors : tests_.done).Add(test.id()).second;
    if (!is_new && gang.start.attempt() == 0) continue;
    // A file that merely fails in collection does so again, and is no progress.
    settled = settled || fatal || gang.collected || !FrameworkOf(entry_).Collects();
    BookTry(gang, test, orders);
  }
  return settled;
}

void TestLedger::BookTry(const GangRecord& gang, const pb::TestResult& test,
                         std::map<int, Order>& orders) {
  const std::string& id = test.id();
  if (CountsAsTry(gang, test) && IsRed(test.outcome())) red_.insert(id);
  if (CountsAsTry(gang, test) && IsPass(test.outcome())) red_.erase(id);
  if (!gang.start.confirms().empty() && !IsConfirmedBy(gang, id)) return;
  Due due;
  if (auto earlier = retries_.extract(id)) due = std::move(earlier.mapped());
  due.passed_alone = gang.start.provisional() && IsPass(test.outcome()) && due.order;
  due.follows = test.follows();
  if (test.infrastructure() || !entry_.retry_on().empty()) {
    for (const auto& [number, worker] : gang.workers) due.hosts.insert(worker.start.host());
  }
  if (!due.passed_alone) {
    due.tries = gang.start.confirms().empty() ? gang.start.attempt() : due.tries + 1;
    if (!IsRetriable(entry_, gang, test) || due.tries >= entry_.retries()) return;
  }
  if (const TestRecord* record = gang.Test(id);
      gang.start.attempt() == 0 && record && IsDeath(test.outcome()) && due.follows.empty()) {
    Order& order = orders[record->delegate];
    if (!order)
      order =
          std::make_shared<const std::vector<std::string>>(gang.TestsOfProcess(record->delegate));
    if (!order->empty() && order->front() != id && std::ranges::count(*order, id) > 0)
      due.order = order;
  }
  retries_[id] = std::move(due);
}

bool TestLedger::Learn(const GangRecord& gang) {
  const size_t before = tests_.known.size();
  for (const std::string_view id : gang.names.Ids()) tests_.known.Add(id);
  return tests_.known.size() > before;
}

}  // namespace rankwatch
