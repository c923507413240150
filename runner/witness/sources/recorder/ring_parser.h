// What the bytes of a flight recorder's ring say.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "proto/recorder.pb.h"
#include "runner/os/clock.h"
#include "worker/recorder/ring.h"

namespace rankwatch {

struct RingWish {
  bool summary = false;
  std::uint64_t calls_told = 0;    // These first calls are in earlier recordings,
  std::uint64_t members_told = 0;  // and so are these first memberships.
  std::uint64_t most_steps = UINT64_MAX;
  Nanos clock_offset = 0;
};

// The bytes may be anything, and may change meanwhile: each is read once, and a record that is not
// whole is counted as damaged and left out. Both are empty for bytes that are no ring.
std::optional<ring::Header> ParseRingHeader(std::string_view bytes);
std::optional<pb::Recording> ParseRing(std::string_view bytes, const RingWish& wish);

// A total of the header; 0 where the process has freed more than it allocated.
inline std::uint64_t RingTotal(ring::Word total) { return total > INT64_MAX ? 0 : total; }

}  // namespace rankwatch
