// Things that go wrong on a GPU, for mishaps.py. Each returns CUDA's text for its error, or null.
#include <cuda_runtime.h>

#include <cstddef>

// The tests know these line numbers.
__device__ __forceinline__ void Store(int* place) { *place = 1; }                  // 7
__global__ void WriteThroughWildPointer(int* wild) { Store(wild + threadIdx.x); }  // 8

// It gives up after about a minute, so that no mistake keeps a GPU busy for long.
__device__ __forceinline__ void AwaitPeer() {
  for (const auto start = clock64(); clock64() - start < 120'000'000'000;) __nanosleep(1000);
}

__global__ void ExchangeWithPeer() {
  if (threadIdx.x < 32) AwaitPeer();  // 16
  __syncthreads();
}

__global__ void DoNothing() {}

namespace {

const char* TextOf(cudaError_t error) {
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

}  // namespace

extern "C" const char* Allocate(size_t bytes) {
  void* memory = nullptr;
  return TextOf(cudaMalloc(&memory, bytes));
}

extern "C" const char* Fault(size_t address) {
  WriteThroughWildPointer<<<1, 32>>>(reinterpret_cast<int*>(address));
  return TextOf(cudaDeviceSynchronize());
}

extern "C" const char* GetStuck(size_t blocks) {
  ExchangeWithPeer<<<blocks, 128>>>();
  return TextOf(cudaDeviceSynchronize());
}

extern "C" const char* Launch(size_t count) {
  for (size_t done = 0; done < count; ++done) DoNothing<<<1, 32>>>();
  return TextOf(cudaDeviceSynchronize());
}
