#pragma once

#include <vector>

#include "runner/report/comparison/standings.h"

namespace rankwatch {

// A test on both sides of a comparison. One of the two may be null.
struct TestPair {
  const Standing* base = nullptr;
  const Standing* now = nullptr;
};

// Every test of either side, once: those of `now` in their order, then those that only `base` has.
// Tests pair by entry and id. What is left pairs by id alone, since entries get renamed, and there
// those that ended alike pair first.
std::vector<TestPair> PairTests(const Standings& base, const Standings& now);

// The first of the red test's failures that the baseline's test did not have, or null. It had those
// of its red tries, unless a waiver hid them. Plain failures are alike if they agree in all that
// both sides know of their sites. With no code known, that of a flaky test must have the same
// message.
const FailureKind* FirstNewFailure(const Standing* base, const Standing& now);

}  // namespace rankwatch
