// Deaths, hangs and failures that a GPU or NCCL explains.
#pragma once

#include <vector>

#include "runner/verdict/incidents/chain.h"

namespace rankwatch {

// Gives the chains that they explain the causes gpu_fault, gpu_oom and nccl_error. Adds a chain for
// each failed test that a GPU explains, and a harmless one for each fault that explains nothing.
void BlameGpus(const GangRecord& gang, const Focus& focus, std::vector<Chain>& chains);

}  // namespace rankwatch
