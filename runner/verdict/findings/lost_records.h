#pragma once

#include <vector>

#include "runner/verdict/findings/findings.h"

namespace rankwatch {

// If the gang's events have gaps, says so first in the evidence of each finding, and names the
// ranks that are known to have died with no record of how. What is left may be only their
// consequences.
void NoteLostRecords(const GangRecord& gang, std::vector<Judgement>& judgements);

// The same for the findings of what ended a run, for one that has gaps anywhere.
void NoteLostRecordsOfRun(pb::Report& report);

}  // namespace rankwatch
