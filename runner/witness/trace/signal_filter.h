#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "runner/os/fd.h"

namespace rankwatch {

// Holds the few system calls that ptrace alone cannot explain, until the witness has seen them.
//
// SIGKILL carries no sender, /proc does not show PR_SET_PDEATHSIG, and a thread can have only one
// tracer. So a seccomp filter notifies the witness of calls that send a terminating signal, set a
// parent-death signal or attach a tracer. Each is then allowed unchanged. Once the listener is
// closed they fail with ENOSYS: the witness must outlive every process that has the filter.
class SignalFilter {
 public:
  struct Call {
    enum class Kind { kSignal, kParentDeathSignal, kAttach };
    Kind kind = Kind::kSignal;
    std::uint64_t id = 0;
    pid_t tid = 0;                    // The caller.
    bool has_callers_number = false;  // `target` is a number of the caller's pid namespace.
    pid_t target = 0;  // A process or thread; for a signal also 0 or negative, as kill() takes it.
    int signal = 0;
  };

  // Filters the calling process and all that it starts. Returns the listener, or none where the
  // kernel refuses or another listener exists.
  static Fd Install();

  // Whether the filter holds some calls of that number.
  static bool Covers(std::int64_t syscall);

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
