#pragma once
#include <sys/types.h>

namespace rankwatch {

// Whether a thread that is stopped for a signal may have lost, to that signal, a call that the
// filter was holding.
bool MayHaveLostCall(pid_t debuggee, int signal);

// Does for a thread that a debugger traces what SyscallRestarter does for the witness's own: the
// call is made again after the signal's handler, and does not fail with EINTR. Only its tracer can
// change a thread's registers, so the debugger is made to. It must be held in the call that
// delivers the signal, which it then makes again. False if it has stopped for something else.
bool RestartCallOfDebuggee(pid_t debugger, pid_t debuggee);

}  // namespace rankwatch
