#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/os/clock.h"
#include "runner/os/fd.h"
#include "runner/os/process/wait_status.h"

namespace rankwatch {

// A child that runs another program. Destroying this neither kills it nor waits for it.
class Subprocess {
 public:
  // Those that the child gets beside the standard streams.
  struct Descriptors {
    int keep = -1;
    bool keep_inherited = false;  // All that are not marked close-on-exec.
    int output = -1;              // Becomes its stdout, and its stderr is then discarded.
  };

  // The first word is the program's path. Throws when it cannot be run.
  Subprocess(const std::vector<std::string>& command, const Descriptors& descriptors);
  Subprocess(Subprocess&& other) noexcept;
  Subprocess& operator=(Subprocess&& other) noexcept;
  ~Subprocess();

  pid_t Pid() const;

  WaitStatus Wait();

  // At the deadline it is killed, and the result is empty. It is then not reaped, since it may be
  // blocked in the kernel.
  std::optional<WaitStatus> WaitUntil(Nanos deadline);

 private:
  struct Child;  // Keeps Boost's headers, which are slow to compile, to one file.

  std::unique_ptr<Child> child_;
};

// A command that runs while its caller does something else.
class StartedCommand {
 public:
  explicit StartedCommand(const std::vector<std::string>& command);

  // Its standard output, if it succeeds within `patience` from now. One that takes longer is killed
  // as by WaitUntil. Call this once.
  std::optional<std::string> AwaitOutput(Nanos patience);

 private:
  Fd output_;
  std::optional<Subprocess> child_;  // Empty if it cannot be run.
};

}  // namespace rankwatch
