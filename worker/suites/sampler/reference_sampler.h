#pragma once

#include <span>
#include <vector>

#include "worker/suites/sampler/kernels/kernels.h"

namespace rankwatch::suites {

// Sampling by the book, in double precision, with a sort. It shares no code with the kernels.
class ReferenceSampler {
 public:
  // `logits` are finite or -inf.
  explicit ReferenceSampler(std::span<const float> logits);

  // The tokens that are not masked, the likeliest first.
  const std::vector<int>& tokens() const { return tokens_; }

  // How many of them the row's filters keep. `slack` moves top-p and min-p by that share, to keep
  // more if it is positive, which bounds what rounding may do.
  int Kept(const SamplingRow& row, double slack = 0) const;

  // The softmax of the first `count`.
  std::vector<double> Probabilities(const SamplingRow& row, int count) const;

 private:
  std::vector<int> tokens_;
  std::vector<double> logits_;  // In the same order.
};

}  // namespace rankwatch::suites
