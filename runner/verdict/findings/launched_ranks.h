#pragma once
#include <vector>

#include "runner/verdict/incidents/chain.h"

namespace rankwatch {

// torchrun and mpirun end every rank once one has exited with an error. Where that rank's tests had
// merely failed, this makes its first failure the root of the others' ends.
void BlameFailedRanks(const GangRecord& gang, std::vector<Chain>& chains);

}  // namespace rankwatch
