#pragma once

#include <map>
#include <set>
#include <string>

#include "runner/witness/model/evidence_source.h"
#include "runner/witness/sources/gpu/gpu_monitor.h"
#include "runner/witness/sources/gpu/gpu_tenancy.h"
#include "runner/witness/sources/gpu/gpu_usage.h"

namespace rankwatch {

// Records the Xid and ECC events of the worker's GPUs, and its use of their memory whenever
// something goes wrong. At the end it waits for that memory to be free.
class GpuSource : public EvidenceSource {
 public:
  GpuSource(Context context, GpuMonitor monitor)
      : context_(std::move(context)), monitor_(std::move(monitor)), tenancy_(context_.spec) {}

  int Descriptor() const override { return monitor_.Descriptor(); }
  bool Collect(bool periodic) override;
  void Record() override;
  void OnTestEdge(TestEdge edge, const Session& session) override;
  bool WantsEveryPause() const override;
  void OnProcess(const ProcessEvent& event) override;
  void Finish() override;

 private:
  bool MayHaveUsedAGpu(const ProcessEvent& exit) const;
  // Applies the readings that were collected, and then a fresh one.
  void Refresh(GpuMonitor::Question question);
  void ApplyReadings();
  void NoteBytesInTree() const;
  void RecordEvent(pb::GpuEvent event, Nanos since);
  void RecordMemory();
  void AwaitRelease(bool alone);
  bool Uses(pid_t pid) const;

  Context context_;
  GpuMonitor monitor_;
  GpuTenancy tenancy_;
  std::vector<pb::GpuReading> readings_;  // Not applied yet, oldest first.
  std::map<std::string, GpuUsage> gpus_;  // By UUID.
  std::set<std::string> recorded_;        // The events of recent tests.
};

std::unique_ptr<EvidenceSource> MakeGpuSource(const EvidenceSource::Context& context);

}  // namespace rankwatch
