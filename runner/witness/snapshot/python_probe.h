#pragma once
#include "proto/process.pb.h"
#include "runner/witness/trace/tracer.h"

namespace rankwatch {

// Asks the interpreter what a stack does not show: which thread the one at `index` joins, or where
// the tasks of its asyncio loop wait. They are put on top of its stack, or added as threads. False
// for a thread that does neither.
//
// The thread must be held, and its process about to be killed: it never returns to where it was.
bool ProbePython(pb::Process& process, int index, Tracer& tracer);

// Marks the threads that wait for the GIL while its holder cannot give it up.
void MarkGilWaits(pb::Process& process);

}  // namespace rankwatch
