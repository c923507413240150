#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "proto/control.pb.h"
#include "runner/os/fd.h"
#include "runner/witness/model/invocation.h"

namespace rankwatch {

// The first process of a worker.
struct Launch {
  pid_t pid = 0;
  bool traced = false;
  int trace_error = 0;  // Why ptrace was refused, as an errno.
  Fd output;            // Its stdout and stderr, unless the worker is transparent.
  Fd filter;            // The signal filter's listener, if it has one.
  Fd errors;

  // Lets the process execute its command.
  void Release() const;

  // Why the command could not be started; empty if it was. Ask once the process has ended.
  std::string Error() const;
};

// Forks the process, which waits for Release, and lets `seize` attach to it unless the spec asks
// for the passive tier. Throws when it cannot fork, or must trace and cannot.
Launch ForkWorker(const pb::WorkerSpec& spec, Invocation invocation,
                  const std::function<bool(pid_t)>& seize);

}  // namespace rankwatch
