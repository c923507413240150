#pragma once

#include "runner/os/clock.h"

namespace rankwatch {

// Stops a run whose working directory is deleted or whose stdout is broken.
class RunGuard {
 public:
  // Throws if either is so from the start.
  RunGuard();

  // Throws likewise. Stdout gets a moment first: a signal that ends the run may break it too, and
  // is the better reason.
  void Check();

 private:
  Nanos stdout_last_sound_ = MonotonicNow();
};

}  // namespace rankwatch
