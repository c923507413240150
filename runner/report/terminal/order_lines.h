#pragma once
#include <string>

#include "proto/report.pb.h"

namespace rankwatch {

// The lines after a run's summary that tell how tests bear on each other: which left processes,
// ports or memory behind, and which passed only alone. `run` is the run folder, as a shell word.
std::string OrderLines(const pb::Report& report, const std::string& run);

}  // namespace rankwatch
