#include "runner/verdict/findings/launched_ranks.h"

#include <utility>

namespace rankwatch {

namespace {

bool IsLaunchedRank(const pb::Process& process) {
  return process.has_rank() && process.whereabouts().role() == pb::Whereabouts::TEST_PROCESS;
}

bool WasEndedByLauncher(const Incident& root) {
  if (!root.ending || root.diagnosis.cause != pb::Cause::killed || !IsLaunchedRank(root.process))
    return false;
  const pb::Signal& signal =
      root.ending->has_signal() ? root.ending->signal() : root.ending->handled_signal();
  return signal.sender().relation() == pb::Sender::ANCESTOR;
}

const pb::Event* FirstToGiveUp(const GangRecord& gang, const Incident& ended) {
  for (const pb::Event& event : gang.evidence.WithSessionEnds({})) {
    if (event.worker() == ended.worker && event.time_ns() <= ended.time &&
        event.ending().exit_code() != 0 && IsLaunchedRank(event.ending().process()) &&
        event.time_ns() >= ended.process.started_ns())
      return &event;
  }
  return nullptr;
}

// The one in the test that the other rank was ended in, or else its first.
const pb::Event* FailureOfRank(const GangRecord& gang, const pb::Event& end,
                               const Incident& ended) {
  const pb::Event* first = nullptr;
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kTestFailed})) {
    const pb::TestFailed& failure = event.test_failed();
    if (event.worker() != end.worker() || failure.pid() != end.ending().process().pid() ||
        failure.tests().empty())
      continue;
    if (!ended.Tests().empty() && failure.tests(0) == ended.Tests()[0]) return &event;
    if (!first) first = &event;
  }
  return first;
}

}  // namespace

void BlameFailedRanks(const GangRecord& gang, std::vector<Chain>& chains) {
  for (Chain& chain : chains) {
    const pb::Event* end =
        WasEndedByLauncher(chain.root) ? FirstToGiveUp(gang, chain.root) : nullptr;
    const pb::Event* event = end ? FailureOfRank(gang, *end, chain.root) : nullptr;
    if (!event) continue;
    const pb::TestFailed& failure = event->test_failed();
    Incident root{.time = event->time_ns(),
                  .worker = event->worker(),
                  .diagnosis = {pb::Cause::rank_failed,
                                "failed, and the launcher then ended its peers",
                                {failure.message()}},
                  .process = end->ending().process(),
                  .last_output = failure.details()};
    *root.process.mutable_whereabouts()->mutable_tests() = failure.tests();
    root.process.mutable_whereabouts()->set_phase(failure.phase());
    root.process.clear_threads();
    *root.process.add_threads()->mutable_python_stack() = failure.python_stack();
    chain.consequences.insert(chain.consequences.begin(),
                              std::exchange(chain.root, std::move(root)));
  }
}

}  // namespace rankwatch
