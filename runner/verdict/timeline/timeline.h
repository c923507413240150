#pragma once

#include "proto/timeline.pb.h"
#include "runner/verdict/results/verdict.h"

namespace rankwatch {

// When each gang, test and finding of `report` happened. `report` is the verdict's latest.
pb::Timeline TimelineOf(const Verdict& verdict, const pb::Report& report);

}  // namespace rankwatch
