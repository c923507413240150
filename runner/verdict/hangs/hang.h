#pragma once

#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

// Turns the bare fact that a limit passed into an account of the hang: the thread that the others
// wait for, every stack, and the cause `rank_failed` where ranks wait for one that has left the
// test.
void ExplainHang(const GangRecord& gang, Incident& hang);

}  // namespace rankwatch
