#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "proto/plan.pb.h"

namespace rankwatch {

// In microseconds, since floating point may round otherwise on another processor.
using Cost = std::int64_t;

Cost CostOf(double seconds);

struct TestCost {
  Cost own = 0;
  std::vector<int> fixtures;  // Indices of the timings' `fixtures_s`.
};

// One for each of `ids`. A test that `timings` lack gets the mean of those with the same function,
// or else the same class, file or entry, and the fixtures that all of those use.
std::vector<TestCost> CostsOfTests(std::span<const std::string> ids, const pb::Timings& timings);

}  // namespace rankwatch
