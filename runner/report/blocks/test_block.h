#pragma once

#include <string>

#include "proto/report.pb.h"
#include "runner/report/text/block.h"

namespace rankwatch {

// Adds to `block` what a test's framework said of it.
void AddTest(Block& block, const pb::TestResult& test, Detail detail);

// The test's gist for a line about it. That of a plain failure is cut short, as its block has it
// all.
std::string ShortGistOf(const pb::TestResult& test);

}  // namespace rankwatch
