// The times by which a tree counts as standing still, where more than one layer must agree on them.
#pragma once

#include <algorithm>

namespace rankwatch {

// With no progress for this long, a test is called stalled.
inline constexpr double kStandstillS = 10;

// After this long, a death before it is taken for the reason.
inline constexpr double kLongStandstillS = 60;

// A test that passes a time limit was only slow if it made progress in this much of its end.
inline double LastStretchS(double limit_s) { return std::min(limit_s / 3, kLongStandstillS / 2); }

}  // namespace rankwatch
