// Which of the warnings in NCCL's log belong to a test.
#pragma once

#include <set>
#include <string>

#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

using NcclWarnings = google::protobuf::RepeatedPtrField<pb::NcclWarning>;

// The first few of all ranks, with repeats merged: those of the test at `where`, then those from
// before the tests began. `left_out` are inner tests whose warnings are not wanted.
NcclWarnings NcclWarningsAt(const GangRecord& gang, const pb::Whereabouts& where,
                            const std::set<std::string>& left_out = {});

// Whether the process itself logged a warning in the test.
bool NcclWarnedIn(const GangRecord& gang, const Incident& incident);

}  // namespace rankwatch
