#pragma once

#include "runner/witness/model/informant.h"

namespace rankwatch {

// Takes the flight recorders' rings from the worker's processes, and journals what they hold: all
// of it at a death, a failure or a last look, and else only how far each communicator has come.
void AddRecorderWatch(const Informant::Parts& parts, Informants& informants);

}  // namespace rankwatch
