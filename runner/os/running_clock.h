#pragma once
#include <algorithm>
#include <utility>

#include "runner/os/clock.h"

namespace rankwatch {

// A clock for time limits, which stands while the job is suspended, by SIGSTOP or by a freezer.
// Its owner reads it several times a second, so a longer gap is time in which nothing could run.
class RunningClock {
 public:
  static constexpr Nanos kLongestGap = 500 * kMillisecond;

  Nanos Now() { return now_ += std::min(TakeGap(), kLongestGap); }
  // The time since the last call does not count.
  void Skip() { TakeGap(); }
  // As of the last call.
  Nanos Last() const { return now_; }

 private:
  Nanos TakeGap() {
    const Nanos before = std::exchange(last_read_, MonotonicNow());
    return last_read_ - before;
  }

  Nanos last_read_ = MonotonicNow();
  Nanos now_ = 0;
};

}  // namespace rankwatch
