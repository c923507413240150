#include "runner/verdict/results/test_evidence.h"

#include <fmt/format.h>

#include <algorithm>

#include "proto/fixtures.h"
#include "proto/results.h"
#include "proto/standstill.h"
#include "runner/text/phrases.h"
#include "runner/verdict/exceptions/child_facts.h"
#include "runner/verdict/hangs/wait_graph_builder.h"

namespace rankwatch {

namespace {

void AddFacts(const ChildFacts& facts, pb::TestResult& result) {
  result.mutable_evidence()->Add(facts.lines.begin(), facts.lines.end());
  result.mutable_stacks()->Add(facts.stacks.begin(), facts.stacks.end());
}

}  // namespace

bool AddFollowedFinding(const GangRecord& gang, const std::vector<Judgement>& judgements,
                        pb::TestResult& result) {
  const auto cause = std::ranges::find_if(
      judgements, [&](const Judgement& one) { return one.later_failures.contains(result.id()); });
  if (cause == judgements.end()) return false;
  if (const auto hang = cause->later_hangs.find(result.id()); hang != cause->later_hangs.end()) {
    const TestRecord* test = gang.Test(result.id());
    result.set_outcome(pb::Outcome::timed_out);
    result.set_running(false);
    result.set_message("it passed its time limit");
    if (test) result.set_duration_s(Seconds(hang->second - test->started));
  }
  result.set_follows(cause->finding.signature());
  result.set_cause(pb::Cause::Value_Name(cause->finding.cause()));
  const bool of_gpu = cause->finding.cause() == pb::Cause::gpu_fault;
  if (of_gpu) result.set_earlier_test(cause->test);
  result.set_message(fmt::format("{}\nThis follows from the {} {}.", result.message(),
                                 of_gpu ? "GPU fault" : "end of its fixture's engine",
                                 cause->test.empty() ? "before it" : "in " + cause->test));
  return true;
}

void AddChildFacts(const GangRecord& gang, pb::TestResult& result) {
  const TestRecord* test = gang.Test(result.id());
  const pb::Event* failure = test ? test->FirstFailure() : nullptr;
  if (failure && test->started != 0)
    AddFacts(ChildFactsOf(gang, result.id(), failure->time_ns()), result);
}

void AddLastSight(const GangRecord& gang, pb::TestResult& result) {
  constexpr size_t kMostGroups = 8;
  const TestRecord* test = gang.Test(result.id());
  if (!test || !gang.cut_at) return;
  const HangSnapshot snapshot(gang, *gang.cut_at, *gang.cut_at);
  const WaitGraph waits = BuildWaitGraph(snapshot);
  std::vector<ThreadView> starts;
  std::vector<ThreadView> awaited;
  for (const auto& [number, worker] : gang.workers) {
    const std::optional<ThreadView> start =
        snapshot.TestThread(number, test->delegate ? test->delegate : worker.start.pid());
    if (!start || !worker.running.contains(result.id())) continue;
    starts.push_back(*start);
    awaited.push_back(waits.Blame(*start));
  }
  if (!starts.empty()) {
    const ThreadView blamed = OddOneOut(awaited);
    result.set_output(snapshot.OutputOf(*starts[0].owner));
    std::vector<pb::StackGroup> groups =
        snapshot.Merge(blamed, starts.size() > 1 ? starts : std::vector<ThreadView>());
    groups.resize(std::min(groups.size(), kMostGroups));
    result.mutable_stacks()->Add(groups.begin(), groups.end());
  }
  if (const std::optional<double> quiet_s = snapshot.QuietS()) {
    result.add_evidence(*quiet_s < LastStretchS(Seconds(*gang.cut_at - test->started))
                            ? "it was still making progress"
                            : "nothing had made progress for " + SecondsPhrase(*quiet_s));
  }
  AddFacts(ChildFactsOf(gang, result.id(), *gang.cut_at), result);
}

bool AddGivenUp(const GangRecord& gang, pb::TestResult& result) {
  const auto fixture = gang.given_up.find(result.id());
  if (fixture == gang.given_up.end()) return false;
  const auto signature = gang.start.given_up().find(fixture->second);
  if (signature != gang.start.given_up().end()) result.set_follows(signature->second);
  result.set_message(
      fmt::format("its fixture {} has died twice, and was given up", FixtureName(fixture->second)));
  return true;
}

}  // namespace rankwatch
