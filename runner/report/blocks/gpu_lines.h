// What NCCL and the driver said of a finding or a failed test, in words.
#pragma once

#include <string>

#include "proto/report.pb.h"
#include "runner/report/text/block.h"

namespace rankwatch {

using NcclWarnings = google::protobuf::RepeatedPtrField<pb::NcclWarning>;

// A line for each distinct warning: "ranks 0-3, 8 times: " and its text.
std::string NcclWarningsText(const NcclWarnings& warnings);

// Adds rows for NCCL's warnings and the libraries that were loaded. A warning that several ranks
// logged is told once. In brief, the only library is NCCL, except for a `gpu_fault`.
void AddNcclRows(Block& block, const pb::Finding& finding, Detail detail);
void AddNcclRows(Block& block, const pb::TestResult& test, Detail detail);

// A line for each GPU: "GPU 0: 79 GiB of 80 GiB in use, 78 GiB by pid 12, peak 79 GiB".
// In full, a bar for each sample follows it.
std::string GpuMemoryText(const pb::Finding& finding, Detail detail);

}  // namespace rankwatch
