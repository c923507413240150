#pragma once

#include <span>
#include <string>

#include "proto/comparison.pb.h"

namespace rankwatch {

struct ComparedRun {
  std::string path;
  pb::Report report;
};

enum class BaselineChoice {
  kTheOnlyOne,  // Whatever its labels.
  kByLabels,
};

// Compares `runs` with their baselines, as docs/ci.md describes. On either side, runs with
// equal labels are shards of one. With no baseline, every failure is new. `runs` is not empty.
pb::Comparison CompareRuns(std::span<const ComparedRun> bases, std::span<const ComparedRun> runs,
                           BaselineChoice choice);

// The status that the item alone gives its cell: the lowest, `not_run`, unless it is red.
pb::Comparison::Status::Value StatusOf(const pb::Comparison::Item& item);

}  // namespace rankwatch
