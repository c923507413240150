// CUDA core dumps, whose format NVIDIA's cudacoredump.h describes.
#pragma once

#include <filesystem>
#include <string_view>

#include "proto/gpu.pb.h"

namespace rankwatch {

// The kernel, the exception and the place of the first fault in a dump, or else where its warps
// stand. What a damaged or cut one does not tell is left empty.
pb::CudaDump ParseCudaDump(std::string_view bytes);
pb::CudaDump ReadCudaDump(const std::filesystem::path& file);

}  // namespace rankwatch
