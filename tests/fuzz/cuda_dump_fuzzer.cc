// Any bytes as a CUDA core dump give facts that the journal can hold, and no kernel without a
// fault.
#include <cstdint>
#include <cstdlib>

#include "runner/witness/sources/gpu/cuda_dump.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  // A copy, as the witness makes one: libelf asks for bytes that it may write.
  const std::string bytes(data, data + size);
  const rankwatch::pb::CudaDump dump = rankwatch::ParseCudaDump(bytes);
  if (!rankwatch::pb::CudaDump().ParseFromString(dump.SerializeAsString()) ||
      (dump.exception().empty() && !dump.kernel().empty())) {
    std::abort();
  }
  return 0;
}
