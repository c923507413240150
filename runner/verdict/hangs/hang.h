#pragma once

#include <string>

#include "runner/verdict/hangs/hang_snapshot.h"
#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

// Turns the bare fact that a limit passed into an account of the hang: the thread that the others
// wait for, every stack, and the cause `rank_failed` where ranks wait for one that has left the
// test.
void ExplainHang(const GangRecord& gang, Incident& hang);

// "none" or "working", as in pb::Finding; empty if that was not recorded.
std::string ProgressOf(const GangRecord& gang, const HangSnapshot& snapshot, const Incident& hang);

}  // namespace rankwatch
