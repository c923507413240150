#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "runner/os/fd.h"
#include "runner/witness/arch/registers.h"

namespace rankwatch {

// Holds the few system calls that ptrace alone cannot explain, until the witness has seen them.
//
// SIGKILL carries no sender, /proc does not show PR_SET_PDEATHSIG, and a thread can have only one
// tracer. So a seccomp filter notifies the witness of calls that send a terminating signal, set a
// parent-death signal or attach a tracer. Nor does the kernel tell who made a file or wanted a
// port, so the filter also holds bind, link, and an open that must create. A debugger's delivery of
// a signal is held since that signal may have interrupted one of these. Each is then allowed
// unchanged. Once the listener is closed they fail with ENOSYS: the witness must outlive every
// process that has the filter.
class SignalFilter {
 public:
  struct Call {
    enum class Kind { kSignal, kParentDeathSignal, kAttach, kDeliver, kCreate, kBind };
    Kind kind = Kind::kSignal;
    std::uint64_t id = 0;
    pid_t tid = 0;                    // The caller.
    bool has_callers_number = false;  // `target` is a number of the caller's pid namespace.
    pid_t target = 0;  // A process or thread; for a signal also 0 or negative, as kill() takes it.
    int signal = 0;
    std::uint64_t address = 0;  // Of the path or of the socket address, in the caller.
    int descriptor = 0;         // The socket, or the folder that a relative path starts from.
  };

  // Filters the calling process and all that it starts. Returns the listener, or none where the
  // kernel refuses or another listener exists.
  static Fd Install();

  // Whether the filter may have held it. No such call blocks for another reason.
  static bool Covers(const SystemCall& call);

  explicit SignalFilter(Fd listener) : listener_(std::move(listener)) {}

  int Descriptor() const { return listener_.Get(); }

  // Call when the descriptor is readable. Empty when the caller was interrupted meanwhile.
  std::optional<Call> Take();

  // False when the caller was interrupted; it will then make the call again.
  bool Allow(const Call& call);

 private:
  Fd listener_;
};

}  // namespace rankwatch
