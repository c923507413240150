// The witness: a process that starts one worker, watches its whole tree, and writes down facts.
#pragma once

#include "runner/os/channel.h"

namespace rankwatch {

// Reads a start order from `agent`, runs that worker to its end, and reports as it goes. The last
// event is always WorkerEnded. When the agent goes away the worker is ended. Takes over the calling
// process: its signals, its children and its standard streams.
void RunWitness(Channel& agent);

}  // namespace rankwatch
