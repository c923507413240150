#pragma once
#include <sys/types.h>

namespace rankwatch {

// Whether the process is one that libraries start to remove their shared memory and semaphores once
// their users are gone. It ends by itself, and to kill it before would leave those behind.
bool IsCleanupHelper(pid_t pid);

}  // namespace rankwatch
