#include <cuda_runtime.h>

#include <cstdint>
#include <memory>
#include <variant>

#include "worker/suites/cuda_device.h"
#include "worker/suites/sampler/kernel_backend.h"
#include "worker/suites/sampler/kernels/beam_kernels.h"
#include "worker/suites/sampler/kernels/sample_kernel.h"

namespace rankwatch::suites {
namespace {

struct BlockThread {
  static constexpr int kCount = 256;
  static constexpr int kWarpSize = 32;

  __device__ static int Index() { return threadIdx.x; }
  __device__ static void Synchronize() { __syncthreads(); }
  __device__ static std::uint64_t Exchange(std::uint64_t value, int distance) {
    return __shfl_xor_sync(0xFFFFFFFF, value, distance);
  }
  __device__ static void Add(std::uint64_t& sum, std::uint64_t value) {
    if (value != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&sum), value);
  }
};

template <typename Arguments>
__global__ void __launch_bounds__(BlockThread::kCount) RunBlocks(const Arguments arguments) {
  __shared__ TeamMemory memory;
  RunTeam(arguments, Team<BlockThread>(BlockThread{}, memory), blockIdx.x);
}

// Everything goes to the default stream, and so happens in order.
class CudaKernelBackend final : public KernelBackend {
 public:
  void* Allocate(std::size_t bytes) override {
    void* memory = nullptr;
    Check(cudaMalloc(&memory, bytes), "cudaMalloc");
    const cudaError_t filled = cudaMemset(memory, 0xFF, bytes);
    if (filled != cudaSuccess) Free(memory);
    Check(filled, "cudaMemset");
    return memory;
  }

  void Free(void* memory) noexcept override {
    if (const cudaError_t error = cudaFree(memory); error != cudaSuccess) failed_free_ = error;
  }

  void Copy(void* to, const void* from, std::size_t bytes) override {
    Check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
  }

  void Launch(const Kernel& kernel, int teams) override {
    std::visit([&](auto arguments) { LaunchBlocks(arguments, teams); }, kernel);
  }

  void Finish() override { Check(failed_free_, "cudaFree"); }

 private:
  // Also clears the thread's last error, which a later test would take for its own.
  static void Check(cudaError_t error, const char* call) {
    if (error != cudaSuccess) cudaGetLastError();
    CheckCuda(error, call);
  }

  template <typename Arguments>
  static void LaunchBlocks(Arguments arguments, int blocks) {
    void* pointers[] = {&arguments};
    Check(cudaLaunchKernel(RunBlocks<Arguments>, blocks, BlockThread::kCount, pointers),
          "cudaLaunchKernel");
    Check(cudaDeviceSynchronize(), "cudaDeviceSynchronize after a kernel");
  }

  cudaError_t failed_free_ = cudaSuccess;
};

}  // namespace

std::unique_ptr<KernelBackend> MakeCudaKernelBackend() {
  return std::make_unique<CudaKernelBackend>();
}

}  // namespace rankwatch::suites
