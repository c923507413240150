#include <cstdint>
#include <memory>
#include <variant>

#include "worker/suites/sampler/host_memory_backend.h"
#include "worker/suites/sampler/kernels/beam_kernels.h"
#include "worker/suites/sampler/kernels/sample_kernel.h"

namespace rankwatch::suites {
namespace {

struct LoneThread {
  static constexpr int kCount = 1;
  static constexpr int kWarpSize = 1;

  static int Index() { return 0; }
  static void Synchronize() {}
  static std::uint64_t Exchange(std::uint64_t value, int /*distance*/) { return value; }
  static void Add(std::uint64_t& sum, std::uint64_t value) { sum += value; }
};

class HostKernelBackend final : public HostMemoryBackend {
 public:
  void Launch(const Kernel& kernel, int teams) override {
    TeamMemory memory{};
    const Team team(LoneThread{}, memory);
    for (int index = 0; index < teams; ++index) {
      std::visit([&](const auto& arguments) { RunTeam(arguments, team, index); }, kernel);
    }
  }
};

}  // namespace

std::unique_ptr<KernelBackend> MakeHostKernelBackend() {
  return std::make_unique<HostKernelBackend>();
}

}  // namespace rankwatch::suites
