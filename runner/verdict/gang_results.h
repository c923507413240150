// The outcomes of one gang's tests, and what else its workers' ends mean.
#pragma once

#include <vector>

#include "runner/verdict/findings.h"

namespace rankwatch {

// The message of a test that an interruption or a lost agent left without a result.
inline constexpr const char* kCutShort = "it was cut short from outside";

struct GangResults {
  std::vector<Judgement> judgements;
  std::vector<pb::TestResult> tests;  // All that it collected; `not_run` where it has no result.
  std::vector<pb::Problem> problems;
};

GangResults ResultsOf(const pb::RunStarted& run, const pb::Entry& entry, const GangRecord& gang);

// Of one test. Its names are left to the caller.
pb::TestResult ResultOf(const std::string& id, const GangRecord& gang,
                        const std::vector<Judgement>& judgements);

bool IsRed(pb::Outcome::Value outcome);

}  // namespace rankwatch
