#pragma once

#include "runner/secret/redactor.h"

namespace rankwatch {

// One that knows this process's environment, host and folder.
Redactor LocalRedactor();

}  // namespace rankwatch
