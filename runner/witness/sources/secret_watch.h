#pragma once

#include "runner/witness/model/informant.h"

namespace rankwatch {

// Tells the coordinator the secrets that it may not know: those in the environment of this node, of
// the worker's first programs, of each session, and of each process that is about to be described.
void AddSecretWatch(const Informant::Parts& parts, Informants& informants);

}  // namespace rankwatch
