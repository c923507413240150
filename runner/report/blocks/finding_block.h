#pragma once

#include "proto/report.pb.h"
#include "runner/report/model/recurrence.h"
#include "runner/report/text/block.h"

namespace rankwatch {

// Adds a finding to `block`, the answer first. In full, its stacks and core summary follow.
void AddFinding(Block& block, const pb::Finding& finding, Detail detail);

// The same of the first of several findings, with how often and where else it was seen.
void AddRecurrence(Block& block, const Recurrence& recurrence, Heading heading, Detail detail);

// Only its answer, test, cause and place.
void AddOutline(Block& block, const Recurrence& recurrence, Heading heading);

}  // namespace rankwatch
