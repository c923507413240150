#include "runner/witness/sources/gpu/gpu_usage.h"

#include <algorithm>

namespace rankwatch {
namespace {

// The driver's own share of a GPU varies by less.
constexpr std::uint64_t kGpuSlackBytes = 256 * 1024UL * 1024;

// The older half loses every other sample, so the last seconds are the best known.
void ThinOut(google::protobuf::RepeatedPtrField<pb::GpuMemory::Sample>& history) {
  constexpr int kMostSamples = 64;
  if (history.size() <= kMostSamples) return;
  for (int index = (kMostSamples / 2) - 1; index > 0; index -= 2) history.DeleteSubrange(index, 1);
}

}  // namespace

void GpuUsage::Update(const pb::GpuReading::Device& device, const Claim& claim, Nanos now) {
  const bool is_first = device_.uuid().empty();
  device_ = device;
  if (is_first) unlisted_at_first_ = UnlistedBytes();
  before_ = std::exchange(now_, {});
  unknown_.clear();
  int unknown_users = 0;  // Several may be shown with one pid.
  std::uint64_t unknown_bytes = 0;
  for (const pb::GpuReading::User& user : device.users()) {
    if (is_first) there_first_.insert(user.pid());
    const Owner owner = before_.ours.contains(user.pid()) && user.pid() != 0
                            ? Owner::kWorker
                            : claim.owner(user.pid());
    if (owner == Owner::kWorker) {
      ever_ours_.insert(user.pid());
      AddSample(user.pid(), user.bytes(), now);
    } else if (owner == Owner::kUnknown) {
      unknown_.insert(user.pid());
      ++unknown_users;
      unknown_bytes += user.bytes();
    } else {
      now_.strangers = true;
    }
  }
  const std::uint64_t unlisted = UnlistedBytes();
  // In a container the driver lists none of the processes outside it.
  const bool has_sizes = std::ranges::all_of(device.users(), &pb::GpuReading::User::bytes);
  if (!now_.ours.empty() && has_sizes && device.has_reserved_bytes() &&
      unlisted > device.reserved_bytes() + kGpuSlackBytes)
    now_.strangers = has_hidden_strangers_ = true;
  const bool hidden = device.users().empty() && unlisted > unlisted_at_first_ + kGpuSlackBytes;
  if (unknown_users > 0 || hidden) {
    const int candidates = now_.ours.empty() ? claim.cuda_processes() : 0;
    if (now_.ours.empty() && (candidates > 0 || claim.reserved))
      AddSample(0, hidden ? unlisted - unlisted_at_first_ : unknown_bytes, now);
    now_.strangers = now_.strangers || !claim.reserved || unknown_users > candidates;
  }
  std::erase_if(histories_, [&](const auto& history) {
    return !now_.ours.contains(history.first) && !before_.ours.contains(history.first);
  });
}

void GpuUsage::Attribute(pb::GpuEvent& event) const {
  std::set<pid_t> ours = now_.ours;
  ours.insert(before_.ours.begin(), before_.ours.end());
  event.mutable_pids()->Add(ours.begin(), ours.end());
  event.set_shared(event.shared() || now_.strangers || before_.strangers);
}

std::vector<pb::GpuMemory> GpuUsage::Histories() const {
  std::vector<pb::GpuMemory> histories;
  histories.reserve(histories_.size());
  for (const auto& [pid, history] : histories_) histories.push_back(history);
  return histories;
}

std::uint64_t GpuUsage::LeftOver(bool alone) const {
  // Where NVML lists nobody, a peer's memory looks like a leftover.
  const bool can_tell = (alone || !ever_ours_.empty()) && !has_hidden_strangers_;
  std::uint64_t bytes =
      can_tell ? UnlistedBytes() - std::min(UnlistedBytes(), unlisted_at_first_) : 0;
  for (const pb::GpuReading::User& user : device_.users()) {
    const bool is_newcomer = unknown_.contains(user.pid()) && !there_first_.contains(user.pid());
    if (ever_ours_.contains(user.pid()) || (alone && is_newcomer)) bytes += user.bytes();
  }
  return bytes > kGpuSlackBytes && !lost_ ? bytes : 0;
}

void GpuUsage::AddSample(pid_t pid, std::uint64_t bytes, Nanos now) {
  was_used_ = true;
  now_.ours.insert(pid);
  pb::GpuMemory& memory = histories_[pid];
  memory.set_pid(pid);
  memory.set_gpu(device_.uuid());
  memory.set_index(device_.index());
  memory.set_total_bytes(device_.total_bytes());
  memory.set_peak_bytes(std::max(memory.peak_bytes(), bytes));
  // A flat stretch needs only its ends.
  auto& history = *memory.mutable_history();
  const auto is_same = [&](const pb::GpuMemory::Sample& sample) {
    return sample.process_bytes() == bytes && sample.device_bytes() == device_.used_bytes();
  };
  if (history.size() >= 2 && std::all_of(history.end() - 2, history.end(), is_same))
    history.RemoveLast();
  pb::GpuMemory::Sample& sample = *history.Add();
  sample.set_time_ns(now);
  sample.set_process_bytes(bytes);
  sample.set_device_bytes(device_.used_bytes());
  ThinOut(history);
}

std::uint64_t GpuUsage::UnlistedBytes() const {
  std::uint64_t bytes = device_.used_bytes();
  for (const pb::GpuReading::User& user : device_.users()) bytes -= std::min(bytes, user.bytes());
  return bytes;
}

}  // namespace rankwatch
