#pragma once

#include <string_view>

#include "proto/report.pb.h"
#include "runner/report/text/block.h"

namespace rankwatch {

// Stands for stacks that the block has already.
inline constexpr std::string_view kStacksAbove = "the stacks above";

// Adds a core summary to `block`: signal, memory, registers, threads (the blamed one first, equal
// ones merged) and modules. A thread whose StacksText is `shown_stacks` is not spelled out again.
void AddCore(Block& block, const pb::CoreSummary& core, std::string_view shown_stacks = "");

}  // namespace rankwatch
