#pragma once

#include <optional>
#include <vector>

#include "proto/control.pb.h"
#include "runner/os/process/launcher.h"
#include "runner/os/signals.h"
#include "runner/spawn/worker_environment.h"

namespace rankwatch {

// What the process was started with. Make it before rankwatch or MPI_Init changes any of that.
struct StartupState {
  Environment environment = CurrentEnvironment();
  std::vector<int> blocked_signals = BlockedSignals();
  std::optional<Launcher> launcher = FindLauncher();

  int Rank() const { return launcher ? launcher->rank : 0; }
  int Ranks() const { return launcher ? launcher->size : 1; }

  // Has a worker start with the same blocked signals, and with `variables`.
  void PassOn(const Environment& variables, pb::WorkerSpec& spec) const;
};

}  // namespace rankwatch
