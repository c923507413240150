#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "runner/os/clock.h"
#include "runner/witness/arch/registers.h"
#include "runner/witness/trace/call_note.h"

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
// kill() never is. It is marked to be restarted whatever the handler's flags. Where the kernel
// heeds no such mark, the signal is blocked until the call has ended.
class SyscallRestarter {
 public:
  // Before the witness does what may interrupt the thread.
  void BeforeInterruption(pid_t tid);

  // At a stop for `signal`, or with 0 for the witness. False if the signal has been put off: resume
  // the thread with it as usual, and it will come again.
  bool AtInterruption(pid_t tid, int signal);

  // By the same means makes a new process, at its first stop, call prctl(PR_SET_PTRACER, tracer).
  void NameTracer(pid_t tid, pid_t tracer);

  // While true, resume the thread with PTRACE_SYSCALL and report those stops here.
  bool Active() const { return repeated_ || own_mask_; }
  void AtSyscallStop(pid_t tid);

  // Before the thread is let go, at any stop but one for a system call.
  void LetGo(pid_t tid);

 private:
  // As the interrupted call left the thread.
  struct Original {
    Registers registers;
    SystemCall call;
  };

  // Puts back what an earlier stop changed.
  std::optional<Original> Interrupted(pid_t tid);
  void Mend(pid_t tid, const Original& original);
  void Repeat(pid_t tid, const Original& original, const SystemCall& call);
  void Undo(pid_t tid);
  bool PutOff(pid_t tid, int signal);
  void Unblock(pid_t tid);
  bool MayBeBackFromHandler(const Original& original, bool handled);

  std::optional<CallNote> note_;
  std::optional<Original> repeated_;
  std::optional<std::uint64_t> own_mask_;  // Of blocked signals, while some are put off.
  bool entered_ = false;
  bool refused_ = false;  // The rest of a write met a closed pipe or a limit.
  Nanos deadline_ = 0;    // Of an epoll_wait that has been interrupted before.
  // The latest calls that a handler has interrupted, by stack pointer and number.
  std::vector<std::pair<std::uint64_t, std::int64_t>> under_handlers_;
};

}  // namespace rankwatch
