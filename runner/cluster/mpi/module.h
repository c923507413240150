// The one function of the MPI module.
#pragma once

#include "runner/cluster/transport.h"

// Initialises MPI, and gives the size of its world. The caller owns the result.
extern "C" rankwatch::Transport* RankwatchJoinWorld(int* size);
