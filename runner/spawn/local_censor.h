#pragma once

#include "runner/secret/censor.h"

namespace rankwatch {

// One that knows this process's environment, host and folder.
Censor LocalCensor();

}  // namespace rankwatch
