#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

// The last KV-cache allocations of the incident's worker that may still have been in use: those of
// its own test, of fixtures and imports, and of any time that the blamed descendant lived through.
// With them come the pools that the process's recorder had as live or in flight.
std::vector<pb::KvAllocation> KvAllocationsBefore(const GangRecord& gang, const Incident& incident);

// "KV cache: allocating 2 GiB for "primary", begun 4 ms earlier". Empty unless an allocation is in
// flight or the last one failed.
std::string KvTroublePhrase(const pb::KvTrace& trace, std::int64_t now);

// " while allocating a 2 GiB KV cache", " 0.4 s after allocating ...". Empty if that is long ago.
std::string KvMomentPhrase(const pb::KvTrace& trace, std::int64_t now);

}  // namespace rankwatch
