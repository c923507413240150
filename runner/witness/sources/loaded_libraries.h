// The libraries of GPU work that a process has mapped, however it came to load them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "proto/gpu.pb.h"

namespace rankwatch {

struct LoadedLibrary {
  pb::Library library;
  std::uint64_t base = 0;
  // For NCCL: where it keeps the text of its last warning, or 0; and whether its warnings name a
  // function after their file and line.
  std::uint64_t last_error = 0;
  bool names_functions = false;
};

// Each copy of NCCL, and the CUDA driver's library. Files are read only for those that are not
// `known`, and nothing is run or loaded. An NCCL that is linked statically is not found.
std::vector<LoadedLibrary> FindLibraries(pid_t pid, const std::vector<LoadedLibrary>& known);

// Whether the process has the CUDA driver's library mapped.
bool HasCudaDriver(pid_t pid);

}  // namespace rankwatch
