#pragma once

#include <vector>

#include "runner/verdict/incident.h"

namespace rankwatch {

// The last KV-cache allocations of the incident's worker that may still have been in use: those of
// its own test, of fixtures and imports, and of any time that the blamed helper lived through.
std::vector<pb::KvAllocation> KvAllocationsBefore(const GangRecord& gang, const Incident& incident);

}  // namespace rankwatch
