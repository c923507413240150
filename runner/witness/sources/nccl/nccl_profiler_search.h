#pragma once

#include <filesystem>

#include "runner/witness/model/invocation.h"

namespace rankwatch {

inline constexpr const char* kProfilerVariable = "NCCL_PROFILER_PLUGIN";

// Whether the worker's NCCL would load a profiler plugin of the user's, or has been told to load
// none. `directory` is the worker's.
bool HasOwnNcclProfiler(const Invocation& invocation, const std::filesystem::path& directory);

}  // namespace rankwatch
