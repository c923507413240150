// Kernels with inlined calls, for the reader of line tables. The tests know these line numbers.
#include <cstdint>

__device__ __forceinline__ float LoadSlot(const float* pages, int64_t slot) {
  return pages[slot];  // 5
}

__device__ __forceinline__ float LoadToken(const float* pages, const int* table, int token) {
  return LoadSlot(pages, (table[token / 16] * 16LL) + (token % 16));  // 9
}

__device__ __noinline__ float Soften(float logit) { return __expf(logit) / (1 + __expf(logit)); }

__device__ __forceinline__ void AwaitFlag(const volatile int* flag) {
  while (*flag == 0) {  // 15
  }
}

__global__ void GatherPages(const float* pages, const int* table, float* out) {
  out[threadIdx.x] = LoadToken(pages, table, threadIdx.x);  // 20
}

template <int kTokens>
__global__ void SumPages(const float* pages, const int* table, float* out) {
  float sum = 0;
  for (int token = 0; token < kTokens; ++token) sum += Soften(LoadToken(pages, table, token));
  out[threadIdx.x] = sum;
}
template __global__ void SumPages<3>(const float*, const int*, float*);

__global__ void SwapPages(const int* flag, float* out) {
  if (threadIdx.x < 32) AwaitFlag(flag);  // 32
  __syncthreads();                        // 33
  out[threadIdx.x] = 1;
}
