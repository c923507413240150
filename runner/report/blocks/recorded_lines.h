// What a process had logged or recorded before a finding, in words. Lists are newest first.
#pragma once

#include <string>

#include "proto/report.pb.h"
#include "runner/report/text/block.h"

namespace rankwatch {

// "2 GiB allocated 0.4 s earlier (65536 tokens)".
std::string AllocationLine(const pb::KvAllocation& allocation, const pb::Finding& finding);

// Adds rows for the KV cache: its allocations, its live and peak bytes, and in full its events.
void AddKvRows(Block& block, const pb::Finding& finding, Detail detail);

// Adds rows for the last collectives and marks.
void AddCollectiveRows(Block& block, const pb::Finding& finding, Detail detail);

}  // namespace rankwatch
