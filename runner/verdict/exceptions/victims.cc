#include "runner/verdict/exceptions/victims.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "proto/fixtures.h"
#include "runner/verdict/exceptions/complaint.h"
#include "runner/verdict/hangs/hang_snapshot.h"

namespace rankwatch {
namespace {

// Whether the failing code names the fixture, other than among the test's parameters.
bool Uses(const pb::TestFailed& failure, const std::string& fixture) {
  const RE2 use(R"((?m)^(>| {8}).*\b)" + RE2::QuoteMeta(FixtureName(fixture)) + R"(\b)");
  static const LazyRE2 kParameters = {R"(\bdef \w+\([^)]*\))"};
  std::string code = failure.details();
  RE2::GlobalReplace(&code, *kParameters, "");
  return RE2::PartialMatch(code, use);
}

// Whether the test waits for a lock that only its own process can release.
bool HangsByItself(const GangRecord& gang, const pb::Event& trouble, int pid) {
  const TestRecord* test = gang.Test(WhereaboutsOfTrouble(trouble).tests(0));
  const HangSnapshot snapshot(gang, trouble.time_ns(), test ? test->started : 0);
  const std::optional<ThreadView> waiter = snapshot.TestThread(trouble.worker(), pid);
  if (!waiter || waiter->thread->wait().kind() != pb::Wait::LOCK) return false;
  const Stack& python = waiter->summary->stacks.python_stack();
  return !python.empty() && !IsWaitingLibrary(python[0]) &&
         std::ranges::count_if(waiter->owner->summaries, [](const StackSummary* one) {
           return !one->stacks.python_stack().empty();
         }) == 1;
}

}  // namespace

Victims::Victims(const GangRecord& gang, const Evidence::Events& events, const ProcessEnds& ends)
    : gang_(gang), ends_(ends) {
  for (const pb::Event& event : events) {
    if (event.time_ns() >= gang.cut_at.value_or(INT64_MAX)) continue;
    for (const std::string& fixture : event.test_failed().fixtures())
      troubles_[fixture].push_back(&event);
    for (const std::string& fixture : event.time_limit_passed().fixtures())
      troubles_[fixture].push_back(&event);
  }
}

std::vector<const pb::Event*> Victims::Of(int worker, const pb::Process& process, std::int64_t time,
                                          bool was_red) const {
  const auto found = troubles_.find(process.fixture());
  if (found == troubles_.end()) return {};
  const pb::Event* top = ends_.Of(worker, process.fixture_pid());
  // pytest keeps the error of a fixture's set-up, and gives it to each test that asks for the
  // fixture.
  const bool in_setup = process.whereabouts().phase() == pb::Phase::setup;
  std::vector<const pb::Event*> victims;
  std::set<std::string> seen;
  for (const pb::Event* trouble : found->second) {
    const pb::Whereabouts where = WhereaboutsOfTrouble(*trouble);
    const int pid = std::max(trouble->test_failed().pid(), trouble->time_limit_passed().pid());
    // Each worker of pytest-xdist has an instance of its own.
    const bool shares_it = trouble->worker() != worker || pid == process.pid() ||
                           std::ranges::count(process.ancestors(), pid) > 0;
    if (where.tests().empty() || !shares_it || !seen.insert(where.tests(0)).second ||
        trouble->time_ns() < time)
      continue;
    const bool is_gone = top && top->time_ns() <= trouble->time_ns();
    const bool is_hang =
        trouble->has_time_limit_passed() || trouble->test_failed().passed_limit_s() > 0;
    const pb::TestFailed& failure = trouble->test_failed();
    const bool is_plain = was_red && (where.phase() == pb::Phase::setup
                                          ? in_setup || is_gone
                                          : is_gone && Uses(failure, process.fixture()));
    if (is_hang ? (was_red || is_gone) && !HangsByItself(gang_, *trouble, pid)
                : is_plain || ComplaintOf(failure).Any())
      victims.push_back(trouble);
  }
  return victims;
}

pb::Whereabouts WhereaboutsOfTrouble(const pb::Event& trouble) {
  if (!trouble.has_test_failed()) return trouble.time_limit_passed().whereabouts();
  pb::Whereabouts where;
  *where.mutable_tests() = trouble.test_failed().tests();
  where.set_phase(trouble.test_failed().phase());
  return where;
}

}  // namespace rankwatch
