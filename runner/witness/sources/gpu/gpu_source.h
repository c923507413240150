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
  GpuSource(Parts parts, GpuMonitor monitor)
      : parts_(std::move(parts)), monitor_(std::move(monitor)), tenancy_(parts_.spec) {}

  int Descriptor() const override { return monitor_.Descriptor(); }
  void Read() override;
  bool AtPause() override;
  void BeforeTurn(const Session& session, Turn turn) override;
  void BeforeLook(pb::Look::Reason reason) override;
  void OnExit(const TrackedProcess& process, WaitStatus status) override;
  void OnGone(const TrackedProcess& process) override;
  void Finish() override;

 private:
  void Absorb(const std::vector<pb::GpuReading>& readings);
  void RecordEvent(pb::GpuEvent event, Nanos since);
  void RecordMemory();
  void AwaitRelease(bool alone);
  bool Uses(pid_t pid) const;

  Parts parts_;
  GpuMonitor monitor_;
  GpuTenancy tenancy_;
  std::map<std::string, GpuUsage> gpus_;  // By UUID.
  std::set<std::string> recorded_;        // The events of recent tests.
};

}  // namespace rankwatch
