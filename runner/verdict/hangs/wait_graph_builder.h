#pragma once

#include "runner/verdict/hangs/wait_graph.h"

namespace rankwatch {

// An edge for the main thread of each process, and for every thread that those may wait for.
WaitGraph BuildWaitGraph(const HangSnapshot& snapshot);

}  // namespace rankwatch
