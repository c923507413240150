#include "runner/witness/sources/gpu/gpu_source.h"

#include <algorithm>
#include <thread>

#include "runner/os/proc.h"
#include "runner/os/signals.h"
#include "runner/witness/sources/loaded_libraries.h"

namespace rankwatch {

void GpuSource::Read() {
  const std::vector<pb::GpuReading> readings = monitor_.Take();
  parts_.catch_up();
  Absorb(readings);
  tenancy_.LookForPeers();
}

bool GpuSource::AtPause() {
  Absorb(monitor_.Ask(GpuMonitor::Question::kEvents));
  return std::ranges::any_of(gpus_, [](const auto& gpu) { return gpu.second.WasUsed(); });
}

void GpuSource::BeforeTurn(const Session& session, Turn turn) {
  if (turn == Turn::kFailure) return RecordMemory();
  if (turn == Turn::kFinish && session.kind == Session::Kind::kCommand) AtPause();
}

void GpuSource::BeforeLook(pb::Look::Reason reason) {
  if (reason != pb::Look::STUCK_CHECK) RecordMemory();
}

// The driver still lists the process.
void GpuSource::OnExit(const TrackedProcess& process, WaitStatus status) {
  if (status.Succeeded() && !process.Whereabouts().in_session()) return;
  const bool crashed =
      !status.Exited() && DefaultActionOf(status.FatalSignal()) == DefaultAction::kDumpCore;
  if (crashed || !process.sessions.empty() || Uses(process.pid) || HasCudaDriver(process.pid))
    RecordMemory();
}

void GpuSource::OnGone(const TrackedProcess& process) {
  if (!process.traced && (Uses(process.pid) || process.first)) RecordMemory();
}

void GpuSource::Finish() {
  const bool alone = tenancy_.Leave();
  Absorb(monitor_.Ask(GpuMonitor::Question::kEverything));
  if (!parts_.spec.gpus().empty()) AwaitRelease(alone);
}

void GpuSource::Absorb(const std::vector<pb::GpuReading>& readings) {
  const GpuUsage::Claim claim{.owner =
                                  [&](pid_t pid) {
                                    if (parts_.find(pid)) return GpuUsage::Owner::kWorker;
                                    // Some drivers show every process of a container as pid 1.
                                    return pid > 1 && ReadStat(pid) ? GpuUsage::Owner::kStranger
                                                                    : GpuUsage::Owner::kUnknown;
                                  },
                              .cuda_processes =
                                  [&] {
                                    return static_cast<int>(std::ranges::count_if(
                                        parts_.tree.All(), [](const ProcessRef& each) {
                                          return HasCudaDriver(each->pid);
                                        }));
                                  },
                              .reserved = !parts_.spec.gpus().empty()};
  for (const pb::GpuReading& reading : readings) {
    for (const pb::GpuReading::Device& device : reading.devices())
      gpus_[device.uuid()].Update(device, claim, parts_.agent_link.Now());
    for (const pb::GpuEvent& event : reading.events()) RecordEvent(event, reading.since_ns());
  }
}

void GpuSource::RecordEvent(pb::GpuEvent event, Nanos since) {
  constexpr size_t kMostRemembered = 1024;
  // More than lies between two readings, and less than an answer is waited for.
  constexpr Nanos kUsualLag = 750 * kMillisecond;
  gpus_[event.gpu()].Attribute(event);
  if (event.kind() == pb::GpuEvent::lost) gpus_[event.gpu()].NoteLoss();
  if (event.pids().empty() && event.shared()) return;
  const ProcessRef user = event.pids_size() == 1 ? parts_.tree.Find(event.pids(0)) : nullptr;
  const ProcessRef process = user ? user : parts_.speaker();
  *event.mutable_whereabouts() = process->Whereabouts();
  const std::shared_ptr<Session> session = process->EnclosingSession();
  event.set_late(session && session->in_test && session->test_started - since > kUsualLag);
  // A sick GPU repeats itself.
  if (recorded_.size() > kMostRemembered) recorded_.clear();
  if (!recorded_.insert(event.SerializeAsString()).second) return;
  pb::Event recorded;
  *recorded.mutable_gpu_event() = std::move(event);
  parts_.agent_link.Record(std::move(recorded));
}

void GpuSource::RecordMemory() {
  Absorb(monitor_.Ask(GpuMonitor::Question::kEverything));
  for (const auto& [uuid, gpu] : gpus_) {
    for (pb::GpuMemory& history : gpu.Histories()) {
      pb::Event event;
      *event.mutable_gpu_memory() = std::move(history);
      parts_.agent_link.Record(std::move(event));
    }
  }
}

void GpuSource::AwaitRelease(bool alone) {
  constexpr double kLongestS = 30;
  const double limit_s = parts_.spec.entry().timeout_s();
  const Nanos start = MonotonicNow();
  const Nanos deadline =
      start + FromSeconds(limit_s > 0 ? std::min(limit_s, kLongestS) : kLongestS);
  for (const auto& [uuid, gpu] : gpus_) {
    if (gpu.LeftOver(alone) == 0) continue;
    while (gpu.LeftOver(alone) > 0 && MonotonicNow() < deadline && monitor_.Descriptor() >= 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      Absorb(monitor_.Ask(GpuMonitor::Question::kEverything));
    }
    pb::Event event;
    pb::GpuRelease& release = *event.mutable_gpu_release();
    release.set_gpu(uuid);
    release.set_index(gpu.Device().index());
    release.set_waited_s(ToSeconds(MonotonicNow() - start));
    release.set_still_used_bytes(gpu.LeftOver(alone));
    parts_.agent_link.Record(std::move(event));
  }
}

bool GpuSource::Uses(pid_t pid) const {
  return std::ranges::any_of(gpus_, [&](const auto& gpu) {
    return std::ranges::count(gpu.second.Device().users(), pid, &pb::GpuReading::User::pid) > 0;
  });
}

}  // namespace rankwatch
