#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "proto/gpu_monitor.pb.h"
#include "runner/os/clock.h"

namespace rankwatch {

// Who uses one GPU, and how much of its memory over time, as far as it concerns one worker.
//
// In a container NVML often gives the host's pids, or lists nobody. Users that cannot be told are
// together known as pid 0, and count as the worker's only while the GPU is reserved for its gang or
// one of its processes has loaded the CUDA driver.
class GpuUsage {
 public:
  // Whose a pid is.
  enum class Owner { kWorker, kStranger, kUnknown };

  struct Claim {
    std::function<Owner(pid_t)> owner;
    std::function<int()> cuda_processes;  // How many of the worker's have loaded the driver.
    bool reserved = false;
  };

  void Update(const pb::GpuReading::Device& device, const Claim& claim, Nanos now);

  // Fills in who used the GPU at the last reading or the one before.
  void Attribute(pb::GpuEvent& event) const;

  // Of the worker's processes that use the GPU, or did until the last reading.
  std::vector<pb::GpuMemory> Histories() const;

  // Its last reading will then never change.
  void NoteLoss() { lost_ = true; }

  bool WasUsed() const { return was_used_; }

  // What the worker's processes, now gone, still seem to hold; 0 when that is next to nothing.
  // `alone` says that no other rank still uses the GPU.
  std::uint64_t LeftOver(bool alone) const;

  const pb::GpuReading::Device& Device() const { return device_; }

 private:
  struct Users {
    std::set<pid_t> ours;
    bool strangers = false;
  };

  void AddSample(pid_t pid, std::uint64_t bytes, Nanos now);
  std::uint64_t UnlistedBytes() const;

  pb::GpuReading::Device device_;
  Users now_;
  Users before_;
  std::map<pid_t, pb::GpuMemory> histories_;
  std::set<pid_t> ever_ours_;
  std::set<pid_t> unknown_;
  std::set<pid_t> there_first_;
  std::uint64_t unlisted_at_first_ = 0;
  bool was_used_ = false;
  bool lost_ = false;
  bool has_hidden_strangers_ = false;
};

}  // namespace rankwatch
