#pragma once

#include "runner/witness/model/evidence_source.h"

namespace rankwatch {

// Adds those that tell of NCCL, of the GPUs and of CUDA core dumps, where each applies.
void AddGpuSources(const EvidenceSource::Parts& parts, EvidenceSources& sources);

}  // namespace rankwatch
