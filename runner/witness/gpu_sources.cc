#include "runner/witness/gpu_sources.h"

#include "runner/probe/gpus.h"
#include "runner/witness/sources/gpu/cuda_dump_source.h"
#include "runner/witness/sources/gpu/gpu_source.h"
#include "runner/witness/sources/nccl/nccl_source.h"

namespace rankwatch {

void AddGpuSources(const EvidenceSource::Parts& parts, EvidenceSources& sources) {
  const pb::WorkerSpec& spec = parts.spec;
  if (spec.listing()) return;
  sources.push_back(std::make_unique<NcclSource>(parts));
  if (spec.cuda_dumps()) sources.push_back(std::make_unique<CudaDumpSource>(parts));

  std::optional<std::vector<std::string>> visible;
  if (const std::optional<std::string> named = parts.invocation.Variable("CUDA_VISIBLE_DEVICES"))
    visible = ParseVisibleDevices(*named);
  if (spec.transparent() || spec.wireup() || (visible && visible->empty())) return;
  if (std::optional<GpuMonitor> monitor = GpuMonitor::Start(visible))
    sources.push_back(std::make_unique<GpuSource>(parts, *std::move(monitor)));
}

}  // namespace rankwatch
