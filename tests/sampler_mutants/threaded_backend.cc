// Stands in for a GPU: runs the kernels on teams of real threads, two teams at a time, so that
// ThreadSanitizer sees a missing barrier, or two blocks that touch the same memory.

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>
#include <variant>
#include <vector>

#include "worker/suites/sampler/host_memory_backend.h"
#include "worker/suites/sampler/kernels/beam_kernels.h"
#include "worker/suites/sampler/kernels/sample_kernel.h"

namespace rankwatch::suites {
namespace {

constexpr int kThreads = 4;
constexpr int kLanes = 2;
constexpr int kTeamsAtOnce = 2;

template <int kMembers>
class Barrier {
 public:
  Barrier() { pthread_barrier_init(&barrier_, nullptr, kMembers); }
  Barrier(const Barrier&) = delete;
  Barrier& operator=(const Barrier&) = delete;
  ~Barrier() { pthread_barrier_destroy(&barrier_); }

  void Wait() { pthread_barrier_wait(&barrier_); }

 private:
  pthread_barrier_t barrier_;
};

struct Block {
  TeamMemory memory;
  Barrier<kThreads> barrier;
  std::array<Barrier<kLanes>, kThreads / kLanes> warps;
  std::array<std::uint64_t, kThreads> registers;
};

struct RealThread {
  static constexpr int kCount = kThreads;
  static constexpr int kWarpSize = kLanes;

  int Index() const { return index; }
  void Synchronize() const { block->barrier.Wait(); }
  std::uint64_t Exchange(std::uint64_t value, int distance) const {
    block->registers[index] = value;
    block->warps[index / kLanes].Wait();
    const std::uint64_t other = block->registers[index ^ distance];
    block->warps[index / kLanes].Wait();
    return other;
  }
  static void Add(std::uint64_t& sum, std::uint64_t value) {
    std::atomic_ref(sum).fetch_add(value, std::memory_order_relaxed);
  }

  Block* block;
  int index;
};

class ThreadedBackend final : public HostMemoryBackend {
 public:
  void Launch(const Kernel& kernel, int teams) override {
    std::vector<Block> blocks(teams);
    std::vector<std::jthread> threads;
    threads.reserve(kTeamsAtOnce * kThreads);
    for (int thread = 0; thread < kTeamsAtOnce * kThreads; ++thread) {
      threads.emplace_back([&, thread] {
        for (int index = thread / kThreads; index < teams; index += kTeamsAtOnce) {
          const Team team(RealThread{&blocks[index], thread % kThreads}, blocks[index].memory);
          std::visit([&](const auto& arguments) { RunTeam(arguments, team, index); }, kernel);
        }
      });
    }
  }
};

}  // namespace

std::unique_ptr<KernelBackend> MakeHostKernelBackend() {
  return std::make_unique<ThreadedBackend>();
}

}  // namespace rankwatch::suites
