#pragma once

#include "proto/comparison.pb.h"
#include "runner/report/comparison/standings.h"

namespace rankwatch {

// Adds to `comparison`, for its cell `cell`, the tests and loose findings that are red or have
// changed, as docs/ci.md describes. Nothing is fixed that has not run.
void AddTestChanges(const Standings& base, const Standings& now, int cell,
                    pb::Comparison& comparison);

}  // namespace rankwatch
