#include "runner/witness/source_list.h"

#include <array>

#include "runner/witness/sources/gpu/cuda_dump_source.h"
#include "runner/witness/sources/gpu/gpu_source.h"
#include "runner/witness/sources/leftovers/leftover_source.h"
#include "runner/witness/sources/nccl/nccl_source.h"
#include "runner/witness/sources/python/traceback_source.h"
#include "runner/witness/sources/recorder/recorder_source.h"
#include "runner/witness/sources/secret_source.h"

namespace rankwatch {

EvidenceSources MakeSources(const EvidenceSource::Context& context) {
  // Each gives null where it does not apply. Secrets must be known before any other source records.
  constexpr std::array kSources = {
      MakeSecretSource, MakeRecorderSource,  MakeNcclSource,     MakeCudaDumpSource,
      MakeGpuSource,    MakeTracebackSource, MakeLeftoverSource,
  };
  EvidenceSources sources;
  for (const auto make : kSources) {
    if (std::unique_ptr<EvidenceSource> source = make(context))
      sources.push_back(std::move(source));
  }
  return sources;
}

}  // namespace rankwatch
