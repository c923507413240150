#pragma once

#include <cstdint>

#include "worker/suites/sampler/kernels/kernels.h"

namespace rankwatch::suites {

// The first 64 bits of Philox4x32-10, with `seed` as its key and `offset` as its counter.
RANKWATCH_KERNEL_CODE inline std::uint64_t Philox(std::uint64_t seed, std::uint64_t offset) {
  const auto low = [](std::uint64_t word) { return static_cast<std::uint32_t>(word); };
  const auto high = [](std::uint64_t word) { return static_cast<std::uint32_t>(word >> 32); };
  std::uint32_t key[2] = {low(seed), high(seed)};
  std::uint32_t state[4] = {low(offset), high(offset), 0, 0};
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * state[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * state[2];
    state[0] = high(second) ^ state[1] ^ key[0];
    state[1] = low(second);
    state[2] = high(first) ^ state[3] ^ key[1];
    state[3] = low(first);
    key[0] += 0x9E3779B9;
    key[1] += 0xBB67AE85;
  }
  return std::uint64_t{state[0]} << 32 | state[1];
}

// In [0, 1).
RANKWATCH_KERNEL_CODE inline double UniformNumber(std::uint64_t seed, std::uint64_t offset) {
  return static_cast<double>(Philox(seed, offset) >> 11) * 0x1p-53;
}

}  // namespace rankwatch::suites
