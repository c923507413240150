#pragma once

#include <string>
#include <vector>

#include "proto/report.pb.h"

namespace rankwatch {

// What followed from a finding, in its order. Consequences with the same action share a line:
// "ranks 0-1,3 aborted in ncclAllReduce", "3 processes were left running".
std::vector<std::string> MergedConsequences(const pb::Finding& finding);

// One consequence with its process, rank, host and time.
std::string ConsequenceLine(const pb::Consequence& consequence);

}  // namespace rankwatch
