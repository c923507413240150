#pragma once

#include "runner/cluster/scribe.h"

namespace rankwatch {

// Standard output or standard error. A terminal gets colours, unless NO_COLOR is set.
Screen ScreenOf(int stream);

}  // namespace rankwatch
