#pragma once

#include "runner/run_folder/screen.h"

namespace rankwatch {

// `stream` is STDOUT_FILENO or STDERR_FILENO. A terminal gets colours, unless NO_COLOR is set.
Screen ScreenOf(int stream);

}  // namespace rankwatch
