// Faults of kernels and device memory, as evidence beside any cause.
#pragma once

#include <string>
#include <vector>

#include "proto/report.pb.h"
#include "runner/verdict/incidents/incident.h"
#include "runner/verdict/incidents/judgement.h"

namespace rankwatch {

// The rank of a fault's incident and finding, where it may have struck any of several.
inline constexpr int kUnknownRank = -1;

// The kernel that faulted, and the ranks that it may have been one of.
void AddGpuFault(const GangRecord& gang, const Incident& root, pb::Finding& finding);

// The use of device memory by the processes of its worker.
void AddGpuMemory(const GangRecord& gang, const Incident& root, pb::Finding& finding);

// Sentences on the GPUs that were given out again with their memory still in use.
std::vector<std::string> GpuNotes(const GangRecord& gang);

// Whether it is a fault on a GPU or a wait for one, of which a dump would tell more.
bool NeedsCudaDump(const pb::Finding& finding);

}  // namespace rankwatch
