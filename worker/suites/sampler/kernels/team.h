#pragma once

#include <cstdint>

#include "worker/suites/sampler/kernels/kernels.h"

namespace rankwatch::suites {

constexpr int kDigitBits = 8;
constexpr int kBins = 1 << kDigitBits;

// What the threads of a team share: on a GPU, a block's shared memory.
struct TeamMemory {
  std::uint64_t of_warps[32];
  std::uint64_t bins[kBins];
  float input[kHeadSize];
  float query[kHeadSize];
  float hidden[kHeadSize];
};

// The threads that work on one row together: a CUDA block, or one thread of the host.
//
// A kernel is straight code that every thread runs, with the same values, and so takes the same
// branches. It spreads work with the methods below, and writes to memory only inside the functions
// that it gives them. Each method waits for all threads before it starts and before it ends, so no
// such write can meet a read outside it. Sums are of integers, so their order does not matter.
//
// `Thread` is what differs between the backends:
//   kCount, kWarpSize          threads in the team and in a warp, a power of two that divides it
//   Index()                    this thread's, from 0
//   Synchronize()              a barrier for the team
//   Exchange(value, distance)  the value of the thread Index() ^ distance, in the same warp
//   Add(sum, value)            an atomic addition to the team's memory
template <typename Thread>
class Team {
 public:
  RANKWATCH_KERNEL_CODE Team(Thread thread, TeamMemory& memory)
      : thread_(thread), memory_(memory) {}

  RANKWATCH_KERNEL_CODE TeamMemory& memory() const { return memory_; }

  // Calls `work(i)` once for each i below `count`.
  template <typename Work>
  RANKWATCH_KERNEL_CODE void ForEach(int count, Work work) const {
    thread_.Synchronize();
    for (int i = thread_.Index(); i < count; i += Thread::kCount) work(i);
    thread_.Synchronize();
  }

  template <typename Value>
  RANKWATCH_KERNEL_CODE std::uint64_t Sum(int count, Value value) const {
    return Reduce(count, value, [](std::uint64_t a, std::uint64_t b) { return a + b; });
  }

  template <typename Value>
  RANKWATCH_KERNEL_CODE std::uint64_t Max(int count, Value value) const {
    return Reduce(count, value, [](std::uint64_t a, std::uint64_t b) { return a > b ? a : b; });
  }

  // Sums `weight(i)` into the bin `bin(i)`, unless that is negative. Valid until the next call.
  template <typename Bin, typename Weight>
  RANKWATCH_KERNEL_CODE const std::uint64_t* Histogram(int count, Bin bin, Weight weight) const {
    std::uint64_t* bins = memory_.bins;
    ForEach(kBins, [&](int i) { bins[i] = 0; });
    ForEach(count, [&](int i) {
      if (const int chosen = bin(i); chosen >= 0) thread_.Add(bins[chosen], weight(i));
    });
    return bins;
  }

 private:
  static constexpr int kWarps = Thread::kCount / Thread::kWarpSize;
  static_assert(Thread::kCount % Thread::kWarpSize == 0 && kWarps <= 32);

  template <typename Value, typename Combine>
  RANKWATCH_KERNEL_CODE std::uint64_t Reduce(int count, Value value, Combine combine) const {
    std::uint64_t mine = 0;
    ForEach(count, [&](int i) { mine = combine(mine, value(i)); });
    for (int distance = Thread::kWarpSize / 2; distance > 0; distance /= 2) {
      mine = combine(mine, thread_.Exchange(mine, distance));
    }
    if (thread_.Index() % Thread::kWarpSize == 0) {
      memory_.of_warps[thread_.Index() / Thread::kWarpSize] = mine;
    }
    thread_.Synchronize();
    std::uint64_t all = 0;
    for (int warp = 0; warp < kWarps; ++warp) all = combine(all, memory_.of_warps[warp]);
    return all;
  }

  Thread thread_;
  TeamMemory& memory_;
};

}  // namespace rankwatch::suites
