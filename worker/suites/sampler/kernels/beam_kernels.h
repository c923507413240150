// The code of the three kernels that make one step of a beam search.
#pragma once

#include <cmath>
#include <cstdint>

#include "worker/suites/sampler/kernels/team.h"
#include "worker/suites/sampler/standing.h"

namespace rankwatch::suites {

RANKWATCH_KERNEL_CODE inline float HeadDot(const float* a, const float* b) {
  float sum = 0;
  for (int i = 0; i < kHeadSize; ++i) sum += a[i] * b[i];
  return sum;
}

// The key that `row` holds for `position`. The value follows it.
RANKWATCH_KERNEL_CODE inline float* KvEntry(const BeamsView& beams, int row, int position) {
  const std::int64_t block =
      beams.block_table[row * beams.blocks_per_row + position / beams.tokens_per_block];
  const std::int64_t slot = block * beams.tokens_per_block + position % beams.tokens_per_block;
  return beams.pool + slot * 2 * kHeadSize;
}

// Makes the token that `row` holds for `position` the team's input.
template <typename Thread>
RANKWATCH_KERNEL_CODE void Embed(const Team<Thread>& team, const ModelView& model,
                                 const BeamsView& beams, int row, int position) {
  const int token = beams.tokens[row * beams.capacity + position];
  team.ForEach(kHeadSize, [&](int i) {
    team.memory().input[i] =
        model.embeddings[token * kHeadSize + i] + model.positions[position * kHeadSize + i];
  });
}

// Turns `scores` into the logarithms of their softmax, plus `bias`.
template <typename Thread>
RANKWATCH_KERNEL_CODE void LogSoftmax(const Team<Thread>& team, float* scores, int count,
                                      float bias) {
  const float best = ScoreOf(team.Max(count, [&](int i) { return StandingOf(scores[i], i); }));
  const std::uint64_t mass =
      team.Sum(count, [&](int i) { return MassOf(Likelihood(scores[i], best, 1)); });
  const float shift = bias - logf(mass / kMassOfOne);
  team.ForEach(count, [&](int i) { scores[i] = scores[i] - best + shift; });
}

template <typename Thread>
RANKWATCH_KERNEL_CODE void RunTeam(const AppendKernel& kernel, const Team<Thread>& team,
                                   int index) {
  const int row = index % kernel.beams.count;
  const int position = kernel.first + index / kernel.beams.count;
  Embed(team, kernel.model, kernel.beams, row, position);
  float* entry = KvEntry(kernel.beams, row, position);
  const float* key_and_value = kernel.model.projections + kHeadSize * kHeadSize;
  team.ForEach(2 * kHeadSize, [&](int i) {
    entry[i] = HeadDot(key_and_value + i * kHeadSize, team.memory().input);
  });
}

// Leaves in the team's `hidden` what the beam's last token makes of its history.
template <typename Thread>
RANKWATCH_KERNEL_CODE void Attend(const ScoreKernel& kernel, const Team<Thread>& team, int beam) {
  const BeamsView& beams = kernel.beams;
  TeamMemory& memory = team.memory();
  Embed(team, kernel.model, beams, beam, beams.length - 1);
  team.ForEach(kHeadSize, [&](int i) {
    memory.query[i] = HeadDot(kernel.model.projections + i * kHeadSize, memory.input);
  });

  const int* rows = beams.indirection + beam * beams.capacity;
  const auto entry = [&](int position) { return KvEntry(beams, rows[position], position); };
  float* attention = kernel.attention + beam * beams.capacity;
  team.ForEach(beams.length, [&](int position) {
    attention[position] = HeadDot(memory.query, entry(position)) / sqrtf(kHeadSize);
  });
  LogSoftmax(team, attention, beams.length, 0);
  team.ForEach(kHeadSize, [&](int i) {
    float sum = memory.input[i];
    for (int position = 0; position < beams.length; ++position) {
      sum += expf(attention[position]) * entry(position)[kHeadSize + i];
    }
    memory.hidden[i] = sum;
  });
}

template <typename Thread>
RANKWATCH_KERNEL_CODE void RunTeam(const ScoreKernel& kernel, const Team<Thread>& team, int beam) {
  const BeamsView& beams = kernel.beams;
  const int vocabulary = kernel.model.vocabulary;
  const float so_far = beams.log_probabilities[beam];
  float* candidates = kernel.candidates + beam * vocabulary;
  if (beams.length > beams.prompt_length &&
      beams.tokens[beam * beams.capacity + beams.length - 1] == beams.end_token) {
    team.ForEach(vocabulary,
                 [&](int i) { candidates[i] = i == beams.end_token ? so_far : -INFINITY; });
    return;
  }
  Attend(kernel, team, beam);
  team.ForEach(vocabulary, [&](int i) {
    candidates[i] = HeadDot(kernel.model.outputs + i * kHeadSize, team.memory().hidden);
  });
  LogSoftmax(team, candidates, vocabulary, so_far);
}

template <typename Thread>
RANKWATCH_KERNEL_CODE void RunTeam(const SelectKernel& kernel, const Team<Thread>& team, int) {
  const BeamsView& beams = kernel.beams;
  Standing chosen = ~Standing{0};
  for (int beam = 0; beam < kernel.width; ++beam) {
    chosen = team.Max(beams.count * kernel.vocabulary, [&](int i) {
      const Standing candidate = StandingOf(kernel.candidates[i], i);
      return candidate < chosen ? candidate : 0;
    });
    const int parent = IndexOf(chosen) / kernel.vocabulary;
    const int* inherited = beams.indirection + parent * beams.capacity;
    int* rows = kernel.next_indirection + beam * beams.capacity;
    team.ForEach(beams.length, [&](int position) { rows[position] = inherited[position]; });
    team.ForEach(1, [&](int) {
      rows[beams.length] = beam;
      beams.tokens[beam * beams.capacity + beams.length] = IndexOf(chosen) % kernel.vocabulary;
      kernel.next_log_probabilities[beam] = ScoreOf(chosen);
    });
  }
}

}  // namespace rankwatch::suites
