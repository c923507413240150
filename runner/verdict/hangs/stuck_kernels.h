#pragma once
#include <optional>

#include "runner/verdict/hangs/hang_snapshot.h"
#include "runner/verdict/incidents/incident.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// What the dumps that were asked for at a hang tell.

// The main thread of a process whose GPU runs a kernel that is not NCCL's. Empty if there is none.
std::optional<ThreadView> ThreadBehindOwnKernel(const GangRecord& gang,
                                                const HangSnapshot& snapshot, const Incident& hang);

// Gives the hang the kernel of its process, and says where the warps stand.
void AddStuckKernel(const GangRecord& gang, Incident& hang);

}  // namespace rankwatch
