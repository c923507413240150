// The exit statuses that are rankwatch's own doing, and no verdict on tests.
#pragma once

namespace rankwatch {

inline constexpr int kExitBadInput = 2;
inline constexpr int kExitIncomplete = 3;

}  // namespace rankwatch
