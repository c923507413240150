#pragma once

#include <string>

#include "proto/comparison.pb.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// A comparison of one cell for a terminal, in whole lines: the new failures, what changed in the
// environment, the first few of each other change, and a last line with the counts.
std::string ComparisonText(const pb::Comparison& comparison, Style style);

}  // namespace rankwatch
