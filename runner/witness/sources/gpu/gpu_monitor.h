#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/gpu_monitor.pb.h"
#include "runner/os/channel.h"

namespace rankwatch {

// A process that reads GPUs for the witness, twice a second and when asked. NVML can take seconds
// to start, hang in the kernel or crash, and none of that may reach the witness or its worker. The
// process is killed when this object or the witness ends, and is never waited for.
class GpuMonitor {
 public:
  // Empty, at no cost, where there is no NVML. `visible` is as for GpuReader.
  static std::optional<GpuMonitor> Start(const std::optional<std::vector<std::string>>& visible);

  // Negative once the monitor has ended.
  int Descriptor() const { return channel_.Descriptor(); }

  // Those that have come. Never blocks.
  std::vector<pb::GpuReading> Take();

  // The same with a fresh one. That is waited for briefly, and only if NVML has started and has
  // answered the last question.
  enum class Question : char { kEvents = 'e', kEverything = 'm' };
  std::vector<pb::GpuReading> Ask(Question question);

 private:
  GpuMonitor(Fd socket, Fd lifeline)
      : channel_(std::move(socket)), lifeline_(std::move(lifeline)) {}

  Channel channel_;
  Fd lifeline_;
  bool ready_ = false;
};

}  // namespace rankwatch
