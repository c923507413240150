#pragma once

#include <vector>

#include "runner/verdict/findings/causality.h"

namespace rankwatch {

// What became of the others: the chain's later incidents, the ranks that were ended because of it,
// and the processes that it left behind.
std::vector<pb::Consequence> ConsequencesOf(const GangRecord& gang, const Chain& chain);

// Whether a process outlived one of the chain that it descends from.
bool WasLeftBehind(const Chain& chain, int worker, const pb::Process& process);

}  // namespace rankwatch
