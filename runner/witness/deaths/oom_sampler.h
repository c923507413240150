#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>

#include "proto/process.pb.h"
#include "runner/os/clock.h"
#include "runner/os/process/memory_cgroup.h"

namespace rankwatch {

// Tells whether the kernel has just killed for want of memory. Its counters name no victim, so a
// kill is offered for a few seconds, and to one death only.
class OomSampler {
 public:
  OomSampler();

  // Call a few times a second.
  void Sample();

  // The counts for a process of `cgroup` that SIGKILL has just ended.
  pb::OomCounts Claim(const std::optional<MemoryCgroup>& cgroup);

 private:
  class Counter {
   public:
    void Sample(std::uint64_t value);
    // What it read before the kills that are on offer, and what it reads now.
    pb::OomCounts::Counter Read(std::uint64_t value) const;
    void TakeOne(const pb::OomCounts::Counter& reading) { taken_ = reading.before() + 1; }

   private:
    std::deque<std::pair<Nanos, std::uint64_t>> samples_;
    std::uint64_t taken_ = 0;
  };

  Counter host_;
  std::optional<MemoryCgroup> own_cgroup_;
  std::map<std::filesystem::path, Counter> cgroups_;
};

}  // namespace rankwatch
