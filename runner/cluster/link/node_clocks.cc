#include "runner/cluster/link/node_clocks.h"

#include <algorithm>

#include "runner/os/fd.h"
#include "runner/os/host_name.h"
#include "runner/text/utf8.h"

namespace rankwatch {

std::string MonotonicClockName() {
  // Virtual machines restored from one snapshot share a boot id.
  return ValidText(HostName() + ReadFile("/proc/sys/kernel/random/boot_id").value_or("") +
                   ReadFile("/proc/self/timens_offsets").value_or(""));
}

NodeClocks::NodeClocks(const std::string& own_clock, Nanos own_offset)
    : estimates_{{own_clock, {.offset = own_offset, .round_trip = 0}}} {}

bool NodeClocks::Measure(const std::string& clock, Nanos sent, Nanos reading, Nanos received) {
  Estimate& estimate = estimates_[clock];
  const Nanos before = estimate.offset;
  const Nanos round_trip = received - sent;
  if (round_trip < estimate.round_trip) {
    estimate = {.offset = sent + (round_trip / 2) - reading, .round_trip = round_trip};
  } else {
    estimate.offset = std::clamp(before, sent - reading, received - reading);
  }
  return estimate.offset != before;
}

}  // namespace rankwatch
