// Time as nanoseconds in 64 bits, the unit of every event.
#pragma once

#include <chrono>
#include <cstdint>

namespace rankwatch {

using Nanos = std::int64_t;

inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1000 * kMillisecond;

inline Nanos MonotonicNow() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline Nanos WallNow() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

constexpr Nanos FromSeconds(double seconds) { return static_cast<Nanos>(seconds * kSecond); }
constexpr double ToSeconds(Nanos nanos) { return static_cast<double>(nanos) / kSecond; }

}  // namespace rankwatch
