// What waivers make of tests that ran, and of their findings.
#pragma once

#include <vector>

#include "runner/verdict/findings/findings.h"
#include "runner/waiver/waiver_index.h"

namespace rankwatch {

// Gives each finding its narrowest waiver line, and makes those warnings that a line tolerates.
void TolerateFindings(const WaiverIndex& waivers, const GangRecord& gang,
                      std::vector<Judgement>& judgements);

// Makes a red test `waived` if a line waives the test, or if waived findings account for all its
// failures, those of its inner tests too. One that only follows from a waived finding is `not_run`,
// like the tests after a crash. Call it after TolerateFindings.
void TolerateTest(const WaiverIndex& waivers, const GangRecord& gang,
                  const std::vector<Judgement>& judgements, pb::TestResult& result);

// Gives the test its line, and makes it `waived` if it is red.
void Waive(const pb::Waiver& waiver, pb::TestResult& result);

}  // namespace rankwatch
