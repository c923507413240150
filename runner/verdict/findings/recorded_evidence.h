// What flight recorders tell of an incident, as evidence beside any cause.
#pragma once

#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

// The last KV-cache allocations, from the log too.
void AddKvAllocations(const GangRecord& gang, const Incident& root, pb::Finding& finding);

// The collectives that its process never arrived at; for a hang, those that any rank did not.
void AddAbsences(const GangRecord& gang, const Incident& root, pb::Finding& finding);

// Its process's last collectives, marks and KV cache.
void AddTraces(const GangRecord& gang, const Incident& root, pb::Finding& finding);

}  // namespace rankwatch
