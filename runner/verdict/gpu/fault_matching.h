// Which of a gang's troubles each fault of a GPU explains.
#pragma once

#include <vector>

#include "runner/verdict/gpu/gpu_suspects.h"

namespace rankwatch {

// Each fault becomes the root of the first suspect that it explains. Returns the other faults, as
// harmless chains.
std::vector<Chain> MatchFaults(const GangRecord& gang, std::vector<Suspect>& suspects);

}  // namespace rankwatch
