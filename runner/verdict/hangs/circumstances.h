#pragma once
#include "runner/verdict/hangs/hang_snapshot.h"
#include "runner/verdict/incidents/incident.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// Adds to a hang's evidence what may bear on it, without saying that it does: children that had
// exited, deleted files, a fork beside threads, several copies of NCCL, ranks out of step.
void AddCircumstances(const GangRecord& gang, const HangSnapshot& snapshot, Incident& hang);

// For an exception that names a file which some process still had mapped: that it was deleted.
void AddDeletedFile(const GangRecord& gang, const Incident& root, pb::Finding& finding);

}  // namespace rankwatch
