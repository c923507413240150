#include "runner/witness/sources/gpu/gpu_monitor.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>

#include "runner/os/clock.h"
#include "runner/os/process/detached_process.h"
#include "runner/witness/sources/gpu/gpu_reader.h"

namespace rankwatch {
namespace {

bool BecomesReadable(int fd, Nanos patience) {
  pollfd request{fd, POLLIN, 0};
  return patience > 0 && poll(&request, 1, static_cast<int>(patience / kMillisecond) + 1) == 1;
}

// The kernel sends SIGKILL when the pipe's other end is closed, however stuck the process is.
bool EndWithPipe(int pipe) {
  fcntl(pipe, F_SETOWN, getpid());
  fcntl(pipe, F_SETSIG, SIGKILL);
  fcntl(pipe, F_SETFL, O_ASYNC | O_NONBLOCK);
  char byte = 0;
  return read(pipe, &byte, 1) != 0;
}

void ServeWitness(Channel& witness, GpuReader& reader) {
  constexpr Nanos kInterval = 500 * kMillisecond;
  Nanos next = 0;
  // The first reading says that questions will be answered.
  for (std::optional<std::string_view> question = "";; question = witness.TakeView()) {
    const bool due = MonotonicNow() >= next;
    if (due) next = MonotonicNow() + kInterval;
    if (due || question) {
      pb::GpuReading reading = reader.Read(
          due || question->starts_with(static_cast<char>(GpuMonitor::Question::kEverything)));
      reading.set_answer(question.has_value());
      witness.QueueMessage(reading);
      if (!witness.Flush()) return;
    }
    BecomesReadable(witness.Descriptor(), next - MonotonicNow());
    if (witness.Fill(false) == Received::kEnd) return;
  }
}

}  // namespace

std::optional<GpuMonitor> GpuMonitor::Start(
    const std::optional<std::vector<std::string>>& visible) {
  void* library = dlopen(kNvmlLibrary, RTLD_LAZY | RTLD_LOCAL);
  if (!library) return std::nullopt;
  std::pair<Fd, Fd> sockets = MakeSocketPair();
  std::pair<Fd, Fd> lifeline = MakePipe();
  RunDetached({sockets.second.Get(), lifeline.first.Get()}, [&] {
    if (!EndWithPipe(lifeline.first.Get())) return;
    Channel witness(std::move(sockets.second));
    try {
      GpuReader reader(visible);
      ServeWitness(witness, reader);
    } catch (const NvmlError&) {
      return;  // The node's facts tell of it.
    }
  });
  dlclose(library);
  return GpuMonitor(std::move(sockets.first), std::move(lifeline.second));
}

std::vector<pb::GpuReading> GpuMonitor::Take() {
  std::vector<pb::GpuReading> readings;
  if (Descriptor() < 0) return readings;
  if (channel_.Fill(false) == Received::kEnd) {
    spdlog::warn("the process that reads NVML has ended, so no more is known of the GPUs");
    channel_.Close();
    ready_ = false;
  }
  while (const std::optional<std::string_view> message = channel_.TakeView()) {
    pb::GpuReading reading;
    if (!reading.ParseFromArray(message->data(), static_cast<int>(message->size()))) continue;
    ready_ = ready_ || reading.answer();
    readings.push_back(std::move(reading));
  }
  return readings;
}

std::vector<pb::GpuReading> GpuMonitor::Ask(Question question) {
  // In slices, so that a moment in which the whole machine stands still uses up only one.
  constexpr int kSlices = 10;
  constexpr Nanos kSlice = 100 * kMillisecond;
  std::vector<pb::GpuReading> readings = Take();
  if (!std::exchange(ready_, false)) return readings;
  channel_.Queue(std::string(1, static_cast<char>(question)));
  channel_.Flush();
  for (int silent = 0; silent < kSlices && !ready_ && Descriptor() >= 0;) {
    silent += BecomesReadable(Descriptor(), kSlice) ? 0 : 1;
    std::ranges::move(Take(), std::back_inserter(readings));
  }
  if (!ready_ && Descriptor() >= 0) spdlog::warn("NVML has not answered within a second");
  return readings;
}

}  // namespace rankwatch
