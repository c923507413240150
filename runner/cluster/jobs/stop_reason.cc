#include "runner/cluster/jobs/stop_reason.h"

#include <stdexcept>

#include "runner/framework/framework.h"
#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

StopPolicy PolicyOf(StopReason reason) {
  using enum StopPolicy::Start;
  switch (reason) {
    case StopReason::kTimeLimit:
      return {kLook, "a time limit has passed"};
    case StopReason::kPeersStuck:
      return {kLook, "ranks are stuck waiting for one that has left the test"};
    case StopReason::kRankDied:
      return {kGrace, "a rank has died"};
    case StopReason::kRankLeftEarly:
      return {kGrace, "a rank has ended before its session did"};
    case StopReason::kContextBroken:
      return {kTearDown, "a CUDA context is broken"};
    case StopReason::kWiringFailed:
      return {kTearDown, "its ranks could not be wired up"};
    case StopReason::kRanksEnded:
      return {kTearDown, "every rank has ended"};
    case StopReason::kCutShort:
      return {kTearDown, "it is cut short"};
    case StopReason::kInterrupted:
      return {kLook, "the run is being ended"};
  }
  throw std::invalid_argument("no such reason to stop");
}

std::optional<StopReason> ShouldStop(const pb::WorkerSpec& spec, int ranks,
                                     const LivingWorker& worker, const pb::Event& event) {
  if (event.has_time_limit_passed()) return StopReason::kTimeLimit;
  if (ranks > 1 && event.has_ending() && EndsWorker(event.ending())) return StopReason::kRankDied;
  // Tests that were listed beforehand come to no gate, unless there are ranks to keep in step.
  if (ranks == 1 && worker.has_broken_context && event.test_finished().tests_size() == 1 &&
      !spec.known_tests().empty() && *spec.known_tests().rbegin() != event.test_finished().tests(0))
    return StopReason::kContextBroken;
  if (!event.has_worker_ended() || !worker.is_rank) return std::nullopt;
  const bool in_session = FrameworkOf(spec.entry()).has_tests && !worker.session_finished;
  if (in_session || event.worker_ended().has_error()) return StopReason::kRankLeftEarly;
  return std::nullopt;
}

}  // namespace rankwatch
