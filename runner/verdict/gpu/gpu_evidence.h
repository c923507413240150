// NCCL's warnings, the loaded libraries and device memory, as evidence beside any cause.
#pragma once

#include <string>
#include <vector>

#include "proto/report.pb.h"
#include "runner/verdict/incidents/judgement.h"
#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

// The rank of a fault's incident and finding, where it may have struck any of several.
inline constexpr int kUnknownRank = -1;

// Adds the warnings and libraries of a red test, and tells if it follows another test's GPU fault.
void AddGpuEvidence(const GangRecord& gang, const std::vector<Judgement>& judgements,
                    pb::TestResult& result);

// The same, with device memory and lines of evidence, for the finding of `root`.
void AddGpuEvidence(const GangRecord& gang, const Incident& root, pb::Finding& finding);

// Sentences on the GPUs that were given out again with their memory still in use.
std::vector<std::string> GpuNotes(const GangRecord& gang);

}  // namespace rankwatch
