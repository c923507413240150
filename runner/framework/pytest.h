#pragma once

namespace rankwatch {

// The module name of rankwatch's pytest plugin.
inline constexpr const char* kPlugin = "rankwatch_pytest";

}  // namespace rankwatch
