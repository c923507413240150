// Which incidents follow from which.
#pragma once

#include <vector>

#include "runner/verdict/incidents/chain.h"

namespace rankwatch {

// Oldest first. Hangs that are roots are explained, and so is what a GPU or NCCL brought about.
std::vector<Chain> ChainsOf(const GangRecord& gang, const Focus& focus = {});

}  // namespace rankwatch
