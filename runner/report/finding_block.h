#pragma once

#include "proto/report.pb.h"
#include "runner/report/block.h"

namespace rankwatch {

// Adds a finding to `block`, the answer first. In full, its stacks and core summary follow.
void AddFinding(Block& block, const pb::Finding& finding, Detail detail);

}  // namespace rankwatch
