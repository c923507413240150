#include "runner/witness/deaths/oom_sampler.h"

#include <unistd.h>

#include "runner/text/utf8.h"

namespace rankwatch {

void OomSampler::Counter::Sample(std::uint64_t value) {
  constexpr Nanos kOffered = 3 * kSecond;
  const Nanos now = MonotonicNow();
  samples_.emplace_back(now, value);
  while (samples_.size() > 1 && now - samples_[1].first > kOffered) samples_.pop_front();
}

pb::OomCounts::Counter OomSampler::Counter::Read(std::uint64_t value) const {
  // A cgroup that was never sampled is one that a test made, so it started at 0.
  const std::uint64_t before = std::max(taken_, samples_.empty() ? 0 : samples_.front().second);
  pb::OomCounts::Counter reading;
  reading.set_before(std::min(before, value));
  reading.set_after(value);
  return reading;
}

OomSampler::OomSampler() : own_cgroup_(MemoryCgroup::OfProcess(getpid())) { Sample(); }

void OomSampler::Sample() {
  if (const auto kills = HostOomKills()) host_.Sample(*kills);
  if (const auto kills = own_cgroup_ ? own_cgroup_->OomKills() : std::nullopt) {
    cgroups_[own_cgroup_->Folder()].Sample(*kills);
  }
}

pb::OomCounts OomSampler::Claim(const std::optional<MemoryCgroup>& cgroup) {
  pb::OomCounts counts;
  if (const auto kills = HostOomKills()) *counts.mutable_host() = host_.Read(*kills);
  const bool host_rose = counts.host().after() > counts.host().before();
  if (const auto kills = cgroup ? cgroup->OomKills() : std::nullopt; kills && cgroup) {
    Counter& counter = cgroups_[cgroup->Folder()];
    *counts.mutable_cgroup() = counter.Read(*kills);
    counts.set_cgroup_path(ValidText(cgroup->Folder().string()));
    counts.set_limit_bytes(cgroup->LimitBytes());
    if (counts.cgroup().after() == counts.cgroup().before()) return counts;
    // A test may remove its cgroup and make another of the same name.
    if (own_cgroup_ && own_cgroup_->Folder() == cgroup->Folder()) counter.TakeOne(counts.cgroup());
  }
  if (host_rose) host_.TakeOne(counts.host());
  return counts;
}

}  // namespace rankwatch
