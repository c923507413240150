// Why a gang stops, and how.
#pragma once

#include <optional>
#include <string_view>

#include "proto/control.pb.h"
#include "proto/plan.pb.h"
#include "runner/cluster/jobs/living_worker.h"

namespace rankwatch {

enum class StopReason {
  kTimeLimit,
  kPeersStuck,
  kRankDied,       // Of a gang with several.
  kRankLeftEarly,  // It ended in the middle of its session, or could not be watched.
  kContextBroken,  // Its next test would fail over the last one's CUDA error.
  kWiringFailed,
  kRanksEnded,
  kCutShort,     // From outside: no verdict is passed on what was running.
  kInterrupted,  // The same, with a moment for the stacks.
};

struct StopPolicy {
  enum class Start {
    kGrace,  // The peers get a moment to show what it does to them. Then as kLook.
    kLook,   // Every stack is taken. Then as kTearDown.
    kTearDown,
  };

  Start start;
  std::string_view phrase;  // For the log.
};

StopPolicy PolicyOf(StopReason reason);

// Whether one event of `worker` is reason to stop a gang of `ranks`.
std::optional<StopReason> ShouldStop(const pb::WorkerSpec& spec, int ranks,
                                     const LivingWorker& worker, const pb::Event& event);

}  // namespace rankwatch
