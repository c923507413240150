#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/gpu_monitor.pb.h"
#include "runner/os/clock.h"
#include "runner/probe/nvml.h"

namespace rankwatch {

// Reads the memory and the events of some GPUs through NVML. What a GPU does not support is left
// out.
class GpuReader {
 public:
  // `visible` is from ParseVisibleDevices; without it, all. Throws when NVML does not start.
  explicit GpuReader(const std::optional<std::vector<std::string>>& visible);

  // The events since the last call. The memory too if it is wanted, or if there are any.
  pb::GpuReading Read(bool with_memory);

 private:
  struct Watched {
    Nvml::Device device{};
    Nvml::Device gpu{};  // The whole of which a MIG device is a part; otherwise `device`.
    std::optional<unsigned> instance;
    std::string uuid;
    unsigned index = 0;
    bool lost = false;
  };

  Nvml::Device Find(const std::string& name) const;
  void Add(const std::string& name);
  void ReadEvents(pb::GpuReading& reading) const;
  void ReadMemory(Watched& watched, pb::GpuReading& reading) const;

  Nvml nvml_;
  std::vector<Watched> watched_;
  Nanos last_read_ = MonotonicNow();
};

}  // namespace rankwatch
