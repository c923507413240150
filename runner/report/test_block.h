#pragma once

#include "proto/report.pb.h"
#include "runner/report/block.h"

namespace rankwatch {

// Adds to `block` what a test's framework said of it.
void AddTest(Block& block, const pb::TestResult& test, Detail detail);

}  // namespace rankwatch
