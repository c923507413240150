#pragma once

#include <map>
#include <string>

#include "runner/os/clock.h"

namespace rankwatch {

// Equal in all processes that read the same monotonic clock, and in no others.
std::string MonotonicClockName();

// How far the run's clock is ahead of each node's monotonic clock.
//
// A ping bounds the offset from both sides. The middle of the narrowest bounds is the estimate, and
// a later ping that contradicts it, as when clocks drift, moves it just as far as it must. Agents
// that share a clock share the estimate, so events on one node are never out of order.
class NodeClocks {
 public:
  // The offset of the coordinator's own clock is exact.
  NodeClocks(const std::string& own_clock, Nanos own_offset);

  // `clock` read `reading` between the run's times `sent` and `received`. Returns whether that
  // changed its offset.
  bool Measure(const std::string& clock, Nanos sent, Nanos reading, Nanos received);

  // Of a clock that has been measured.
  Nanos Offset(const std::string& clock) const { return estimates_.at(clock).offset; }

 private:
  struct Estimate {
    Nanos offset = 0;
    Nanos round_trip = INT64_MAX;
  };

  std::map<std::string, Estimate> estimates_;
};

}  // namespace rankwatch
