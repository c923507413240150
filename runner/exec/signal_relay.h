#pragma once

#include <optional>

#include "proto/journal.pb.h"
#include "runner/os/clock.h"
#include "runner/os/signals.h"
#include "runner/spawn/witness_process.h"

namespace rankwatch {

// Stands in for the command of `exec` towards whoever signals it or waits for it.
class SignalRelay {
 public:
  // Blocks the signals that it passes on, for good.
  SignalRelay();

  int Descriptor() const { return signals_.Descriptor(); }

  // Has the witness pass on those that have come.
  void PassOn(WitnessProcess& witness, Nanos now);

  // Stops this process too, until it is continued, unless the command alone was meant.
  void FollowStop(int signal);

  // The RunInterrupted that brought the command's `end` about, if one did.
  std::optional<pb::Event> InterruptionBehind(const pb::WorkerEnded& end, Nanos now) const;

  // Dies of SIGINT if the command died of the terminal's: only then does a shell leave its loop.
  void FollowDeath(const pb::WorkerEnded& end) const;

 private:
  SignalQueue signals_;
  std::optional<pb::Event> interruption_;  // The latest.
  bool asked_to_stop_ = false;
};

}  // namespace rankwatch
