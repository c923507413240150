// The code of SampleKernel. Each filter keeps the best tokens down to some last one, so a row needs
// no memory but that token's standing.
#pragma once

#include <cmath>
#include <cstdint>

#include "worker/suites/sampler/kernels/philox.h"
#include "worker/suites/sampler/kernels/team.h"
#include "worker/suites/sampler/standing.h"

namespace rankwatch::suites {

template <typename Thread>
RANKWATCH_KERNEL_CODE Draw DrawToken(const Team<Thread>& team, const float* logits, int vocabulary,
                                     const SamplingRow& row) {
  const Standing first = team.Max(vocabulary, [&](int i) { return StandingOf(logits[i], i); });
  const float best = ScoreOf(first);
  if (best == -INFINITY) return {};
  if (row.temperature == 0 || row.top_k == 1 || row.top_p == 0 || row.min_p == 1) {
    return {IndexOf(first), 1, 1};
  }

  Standing last = StandingOf(-INFINITY, 0) + 1;
  float least_likelihood = 0;
  const auto likelihood = [&](int i) { return Likelihood(logits[i], best, row.temperature); };
  const auto is_kept = [&](int i) {
    return StandingOf(logits[i], i) >= last &&
           (least_likelihood == 0 || likelihood(i) >= least_likelihood);
  };
  const auto kept_mass = [&](int i) { return is_kept(i) ? MassOf(likelihood(i)) : 0; };

  if (row.top_k > 0 && static_cast<int>(team.Sum(vocabulary, is_kept)) > row.top_k) {
    last = FirstToReach(team, logits, vocabulary, is_kept, row.top_k);
  }
  if (row.top_p < 1) {
    const auto after_top_k = static_cast<double>(team.Sum(vocabulary, kept_mass));
    const auto nucleus = static_cast<std::uint64_t>(ceil(row.top_p * after_top_k));
    last = FirstToReach(team, logits, vocabulary, kept_mass, nucleus);
  }
  least_likelihood = row.min_p;

  const std::uint64_t total = team.Sum(vocabulary, kept_mass);
  const auto point = static_cast<std::uint64_t>(UniformNumber(row.seed, row.offset) * total);
  const std::uint64_t target = point < total ? point + 1 : total;
  const int token = IndexOf(FirstToReach(team, logits, vocabulary, kept_mass, target));
  return {token, static_cast<int>(team.Sum(vocabulary, is_kept)),
          likelihood(token) * kMassOfOne / total};
}

template <typename Thread>
RANKWATCH_KERNEL_CODE void RunTeam(const SampleKernel& kernel, const Team<Thread>& team, int row) {
  const SamplingRow parameters = kernel.rows[row];
  const float* logits = kernel.logits + std::int64_t{parameters.logits_row} * kernel.vocabulary;
  const Draw draw = DrawToken(team, logits, kernel.vocabulary, parameters);
  team.ForEach(1, [&](int) { kernel.draws[row] = draw; });
}

}  // namespace rankwatch::suites
