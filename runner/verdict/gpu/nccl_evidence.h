// NCCL's warnings and the loaded libraries, as evidence beside any cause.
#pragma once

#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

void AddNcclEvidence(const GangRecord& gang, const Incident& root, pb::Finding& finding);

// The same for a red test.
void AddNcclEvidenceOfTest(const GangRecord& gang, pb::TestResult& result);

}  // namespace rankwatch
