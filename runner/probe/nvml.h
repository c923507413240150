// NVIDIA's management library, opened at run time so that nothing of CUDA is linked.
#pragma once

#include <string>
#include <vector>

namespace rankwatch {

// The UUIDs of the GPUs that `library` lists and this process may use, in NVML's order. Empty when
// the library is missing or finds no driver.
std::vector<std::string> NvmlGpuUuids(const char* library);

}  // namespace rankwatch
