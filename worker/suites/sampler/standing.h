// Kernel code for putting scores in order without sorting them.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "worker/suites/sampler/kernels/team.h"

namespace rankwatch::suites {

// A score with its index, as one number that is greater for the better: the higher score, and of
// equal scores the lower index. So no two are equal. NaN counts as -inf.
using Standing = std::uint64_t;

constexpr int kIndexBits = 24;
constexpr int kStandingBits = 32 + kIndexBits;
constexpr std::uint32_t kIndexMask = (1U << kIndexBits) - 1;
constexpr std::uint32_t kSignBit = 1U << 31;
static_assert(kMostTokens * kMostBeams <= 1 << kIndexBits && kStandingBits % kDigitBits == 0);

RANKWATCH_KERNEL_CODE inline Standing StandingOf(float score, int index) {
  const float plain = score > -INFINITY ? score + 0.0F : -INFINITY;  // -0 + 0 is +0.
  std::uint32_t bits = 0;
  memcpy(&bits, &plain, sizeof bits);
  const std::uint32_t ordered = bits ^ (-(bits >> 31) | kSignBit);  // Negatives turn round.
  return Standing{ordered} << kIndexBits | (kIndexMask - index);
}

RANKWATCH_KERNEL_CODE inline int IndexOf(Standing standing) {
  return static_cast<int>(kIndexMask - (standing & kIndexMask));
}

RANKWATCH_KERNEL_CODE inline float ScoreOf(Standing standing) {
  const auto ordered = static_cast<std::uint32_t>(standing >> kIndexBits);
  const std::uint32_t bits = (ordered & kSignBit) != 0 ? ordered & ~kSignBit : ~ordered;
  float score = 0;
  memcpy(&score, &bits, sizeof score);
  return score;
}

// exp((score - best) / temperature), which is at most 1.
RANKWATCH_KERNEL_CODE inline float Likelihood(float score, float best, float temperature) {
  if (score == best) return 1;  // Also for +inf.
  return score > -INFINITY ? expf((score - best) / temperature) : 0;
}

// A likelihood in fixed point, in which the sum over any vocabulary is exact.
constexpr float kMassOfOne = 0x1p44F;
static_assert(kMostTokens * kMassOfOne < 0x1p63F);

RANKWATCH_KERNEL_CODE inline std::uint64_t MassOf(float likelihood) {
  return static_cast<std::int64_t>(likelihood * kMassOfOne);
}

// Going through `scores` from the best down, the first at which the sum of `weight(index)` reaches
// `target`, which must be from 1 to the sum of all. A radix selection, a digit a pass.
template <typename Thread, typename Weight>
RANKWATCH_KERNEL_CODE Standing FirstToReach(const Team<Thread>& team, const float* scores,
                                            int count, Weight weight, std::uint64_t target) {
  Standing digits = 0;
  for (int shift = kStandingBits - kDigitBits; shift >= 0; shift -= kDigitBits) {
    const auto next_digit = [&](int i) {
      const Standing head = StandingOf(scores[i], i) >> shift;
      return head >> kDigitBits == digits ? static_cast<int>(head % kBins) : -1;
    };
    const std::uint64_t* bins = team.Histogram(count, next_digit, weight);
    int digit = kBins - 1;
    for (; digit > 0 && bins[digit] < target; --digit) target -= bins[digit];
    digits = digits << kDigitBits | digit;
  }
  return digits;
}

}  // namespace rankwatch::suites
