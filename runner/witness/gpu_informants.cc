#include "runner/witness/gpu_informants.h"

#include "runner/probe/gpus.h"
#include "runner/witness/sources/gpu/cuda_dump_watch.h"
#include "runner/witness/sources/gpu/gpu_watch.h"
#include "runner/witness/sources/nccl/nccl_watch.h"

namespace rankwatch {

void AddGpuInformants(const Informant::Parts& parts, Informants& informants) {
  const pb::WorkerSpec& spec = parts.spec;
  if (spec.listing()) return;
  informants.push_back(std::make_unique<NcclWatch>(parts));
  if (spec.cuda_dumps()) informants.push_back(std::make_unique<CudaDumpWatch>(parts));

  std::optional<std::vector<std::string>> visible;
  if (const std::optional<std::string> named = parts.invocation.Variable("CUDA_VISIBLE_DEVICES"))
    visible = ParseVisibleDevices(*named);
  if (spec.transparent() || spec.wireup() || (visible && visible->empty())) return;
  if (std::optional<GpuMonitor> monitor = GpuMonitor::Start(visible))
    informants.push_back(std::make_unique<GpuWatch>(parts, *std::move(monitor)));
}

}  // namespace rankwatch
