#include "runner/witness/sources/gpu/gpu_source.h"

#include <algorithm>
#include <iterator>
#include <thread>
#include <utility>

#include "runner/os/proc.h"
#include "runner/os/signals.h"
#include "runner/probe/gpus.h"
#include "runner/witness/sources/loaded_libraries.h"

namespace rankwatch {

bool GpuSource::Collect(bool /*periodic*/) {
  std::ranges::move(monitor_.Take(), std::back_inserter(readings_));
  return !readings_.empty();
}

void GpuSource::Record() {
  ApplyReadings();
  tenancy_.LookForPeers();
}

void GpuSource::OnTestEdge(TestEdge edge, const Session& session) {
  if (edge == TestEdge::kFailure) return RecordMemory();
  // What a test leaves on a GPU is told from the reading at its last pause.
  if (edge == TestEdge::kPause && WantsEveryPause())
    return Refresh(GpuMonitor::Question::kEverything);
  if (edge == TestEdge::kPause ||
      (edge == TestEdge::kFinish && session.kind == Session::Kind::kCommand))
    Refresh(GpuMonitor::Question::kEvents);
}

bool GpuSource::WantsEveryPause() const {
  return std::ranges::any_of(gpus_, [](const auto& gpu) { return gpu.second.WasUsed(); });
}

void GpuSource::OnProcess(const ProcessEvent& event) {
  using Kind = ProcessEvent::Kind;
  const TrackedProcess& process = event.process;
  // At its exit the driver still lists the process.
  const bool dies = event.kind == Kind::kExit && !event.IsOrdinaryExit() && MayHaveUsedAGpu(event);
  const bool went_unseen =
      event.kind == Kind::kGone && !process.traced && (Uses(process.pid) || process.first);
  if (dies || went_unseen || event.kind == Kind::kSnapshot) RecordMemory();
}

bool GpuSource::MayHaveUsedAGpu(const ProcessEvent& exit) const {
  const bool crashed = !exit.status.Exited() &&
                       DefaultActionOf(exit.status.FatalSignal()) == DefaultAction::kDumpCore;
  const TrackedProcess& process = exit.process;
  return crashed || !process.sessions.empty() || Uses(process.pid) || HasCudaDriver(process.pid);
}

void GpuSource::Finish() {
  const bool alone = tenancy_.Leave();
  Refresh(GpuMonitor::Question::kEverything);
  if (!context_.spec.gpus().empty()) AwaitRelease(alone);
}

void GpuSource::Refresh(GpuMonitor::Question question) {
  std::ranges::move(monitor_.Ask(question), std::back_inserter(readings_));
  ApplyReadings();
}

void GpuSource::ApplyReadings() {
  const GpuUsage::Claim claim{.owner =
                                  [&](pid_t pid) {
                                    if (context_.find(pid)) return GpuUsage::Owner::kWorker;
                                    // Some drivers show every process of a container as pid 1.
                                    return pid > 1 && ReadStat(pid) ? GpuUsage::Owner::kStranger
                                                                    : GpuUsage::Owner::kUnknown;
                                  },
                              .cuda_processes =
                                  [&] {
                                    return static_cast<int>(std::ranges::count_if(
                                        context_.tree.All(), [](const ProcessRef& each) {
                                          return HasCudaDriver(each->pid);
                                        }));
                                  },
                              .reserved = !context_.spec.gpus().empty()};
  for (const pb::GpuReading& reading : std::exchange(readings_, {})) {
    for (const pb::GpuReading::Device& device : reading.devices())
      gpus_[device.uuid()].Update(device, claim, context_.agent_link.Now());
    for (const pb::GpuEvent& event : reading.events()) RecordEvent(event, reading.since_ns());
    if (!reading.devices().empty()) NoteBytesInTree();
  }
}

void GpuSource::NoteBytesInTree() const {
  for (const ProcessRef& process : context_.tree.All()) process->gpu_bytes = 0;
  for (const auto& [uuid, gpu] : gpus_) {
    for (const pb::GpuReading::User& user : gpu.Device().users()) {
      if (const ProcessRef process = context_.tree.Find(user.pid()))
        process->gpu_bytes += user.bytes();
    }
  }
}

void GpuSource::RecordEvent(pb::GpuEvent event, Nanos since) {
  constexpr size_t kMostRemembered = 1024;
  // More than lies between two readings, and less than an answer is waited for.
  constexpr Nanos kUsualLag = 750 * kMillisecond;
  gpus_[event.gpu()].Attribute(event);
  if (event.kind() == pb::GpuEvent::lost) gpus_[event.gpu()].NoteLoss();
  if (event.pids().empty() && event.shared()) return;
  const ProcessRef user = event.pids_size() == 1 ? context_.tree.Find(event.pids(0)) : nullptr;
  const ProcessRef process = user ? user : context_.tree.Speaker();
  *event.mutable_whereabouts() = process->Whereabouts();
  const std::shared_ptr<Session> session = process->EnclosingSession();
  event.set_late(session && session->in_test && session->test_started - since > kUsualLag);
  // A sick GPU repeats itself.
  if (recorded_.size() > kMostRemembered) recorded_.clear();
  if (!recorded_.insert(event.SerializeAsString()).second) return;
  pb::Event recorded;
  *recorded.mutable_gpu_event() = std::move(event);
  context_.agent_link.Record(std::move(recorded));
}

void GpuSource::RecordMemory() {
  Refresh(GpuMonitor::Question::kEverything);
  for (const auto& [uuid, gpu] : gpus_) {
    for (pb::GpuMemory& history : gpu.Histories()) {
      pb::Event event;
      *event.mutable_gpu_memory() = std::move(history);
      context_.agent_link.Record(std::move(event));
    }
  }
}

void GpuSource::AwaitRelease(bool alone) {
  constexpr double kLongestS = 30;
  const double limit_s = context_.spec.entry().timeout_s();
  const Nanos start = MonotonicNow();
  const Nanos deadline =
      start + FromSeconds(limit_s > 0 ? std::min(limit_s, kLongestS) : kLongestS);
  for (const auto& [uuid, gpu] : gpus_) {
    if (gpu.LeftOver(alone) == 0) continue;
    while (gpu.LeftOver(alone) > 0 && MonotonicNow() < deadline && monitor_.Descriptor() >= 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      Refresh(GpuMonitor::Question::kEverything);
    }
    pb::Event event;
    pb::GpuRelease& release = *event.mutable_gpu_release();
    release.set_gpu(uuid);
    release.set_index(gpu.Device().index());
    release.set_waited_s(ToSeconds(MonotonicNow() - start));
    release.set_still_used_bytes(gpu.LeftOver(alone));
    context_.agent_link.Record(std::move(event));
  }
}

bool GpuSource::Uses(pid_t pid) const {
  return std::ranges::any_of(gpus_, [&](const auto& gpu) {
    return std::ranges::count(gpu.second.Device().users(), pid, &pb::GpuReading::User::pid) > 0;
  });
}

std::unique_ptr<EvidenceSource> MakeGpuSource(const EvidenceSource::Context& context) {
  const pb::WorkerSpec& spec = context.spec;
  std::optional<std::vector<std::string>> visible;
  if (const std::optional<std::string> named = context.invocation.Variable("CUDA_VISIBLE_DEVICES"))
    visible = ParseVisibleDevices(*named);
  if (!spec.gpus().empty()) visible.emplace(spec.gpus().begin(), spec.gpus().end());
  if (spec.listing() || (spec.transparent() && !spec.watches_gpus()) || spec.wireup() ||
      (visible && visible->empty()))
    return nullptr;
  std::optional<GpuMonitor> monitor = GpuMonitor::Start(visible);
  return monitor ? std::make_unique<GpuSource>(context, *std::move(monitor)) : nullptr;
}

}  // namespace rankwatch
