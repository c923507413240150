#pragma once
#include <vector>

#include "runner/verdict/incidents/judgement.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// What is known of a test that has no finding of its own.

// Ties a red test to the finding that it follows from. False if there is none.
bool AddFollowedFinding(const GangRecord& gang, const std::vector<Judgement>& judgements,
                        pb::TestResult& result);

// For a plain failure: what became of the processes below it.
void AddChildFacts(const GangRecord& gang, pb::TestResult& result);

// For a test that was running when the run was ended: the same, its stacks and its last output.
void AddLastSight(const GangRecord& gang, pb::TestResult& result);

// For one that was left out since its fixture was given up. False for any other.
bool AddGivenUp(const GangRecord& gang, pb::TestResult& result);

}  // namespace rankwatch
