#pragma once

#include "runner/witness/model/informant.h"

namespace rankwatch {

// Adds those that tell of NCCL, of the GPUs and of CUDA core dumps, where each applies.
void AddGpuInformants(const Informant::Parts& parts, Informants& informants);

}  // namespace rankwatch
