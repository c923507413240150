#pragma once

#include <sys/types.h>

#include <optional>

#include "runner/os/fd.h"
#include "runner/os/process/wait_status.h"

namespace rankwatch {

// A pidfd: refers to one process, whoever its parent is and whatever becomes of its pid.
class ProcessHandle {
 public:
  // Empty when the process is gone or the kernel is older than 5.3.
  static std::optional<ProcessHandle> Open(pid_t pid);

  // Readable once the process has ended.
  int Descriptor() const { return fd_.Get(); }
  bool HasEnded() const;

  // How it ended: while it is a zombie, and from Linux 6.15 also after it was reaped.
  std::optional<WaitStatus> Status() const;

 private:
  ProcessHandle(pid_t pid, Fd fd) : pid_(pid), fd_(std::move(fd)) {}

  pid_t pid_;
  Fd fd_;
};

}  // namespace rankwatch
