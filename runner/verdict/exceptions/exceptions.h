#pragma once
#include <vector>

#include "runner/verdict/exceptions/raised.h"
#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

// The Python exceptions that ended a process below a test, and that are shown to be why it, or a
// later test of the same fixture, failed or hung. `incidents` are those of IncidentsOf.
std::vector<Incident> ExceptionsIn(const GangRecord& gang, const Evidence::Events& events,
                                   const ProcessEnds& ends, const std::vector<Incident>& incidents);

}  // namespace rankwatch
