#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "runner/os/clock.h"
#include "runner/witness/registers.h"

namespace rankwatch {

// Hides from one thread the interruptions that only tracing causes.
//
// The kernel drops a signal that a process ignores, unless the process is traced: then the signal
// wakes it, so that the tracer can see it. Most system calls restart by themselves, but epoll_wait
// and calls on sockets with a time limit fail with EINTR, and a large blocking write returns short.
// The witness's own stops do the same. Such a call is issued again for what is left of it, and at
// its end the thread gets back the registers, and the result, that one whole call would have given.
//
// A call that waits for the signal filter's answer is also interrupted by handled signals, although
// kill() never is. It is marked to be restarted whatever the handler's flags.
class CallRepair {
 public:
  // At a stop for a signal or for the witness. `unnoticed` tells whether an untraced thread would
  // have slept through it.
  void AtInterruption(pid_t tid, const std::function<bool()>& unnoticed);

  // By the same means makes a new process, at its first stop, call prctl(PR_SET_PTRACER, tracer).
  void NameTracer(pid_t tid, pid_t tracer);

  // While true, resume the thread with PTRACE_SYSCALL and report those stops here.
  bool Active() const { return original_.has_value(); }
  void AtSyscallStop(pid_t tid);

  // Before the thread is let go.
  void Abandon(pid_t tid);

 private:
  void Repeat(pid_t tid, const Registers& original, Registers changed);

  std::optional<Registers> original_;  // As the interrupted call left them.
  bool entered_ = false;
  bool refused_ = false;  // The rest of a write met a closed pipe or a limit.
  Nanos deadline_ = 0;    // Of an epoll_wait that has been interrupted before.
};

}  // namespace rankwatch
