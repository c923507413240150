#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <string_view>

#include "runner/os/fd.h"

namespace rankwatch {

// Writes to the stdout of other processes, and never waits for their readers.
class StdoutRelay {
 public:
  // False when the process is gone or its stdout cannot be had, and when 8 MiB wait for it already.
  bool Queue(pid_t pid, std::string_view text);

  // Writes what there is room for. A stream is held open only while something waits for it.
  void Flush();

 private:
  struct Backlog {
    Fd stream;
    std::string text;
  };

  std::map<pid_t, Backlog> backlogs_;
};

}  // namespace rankwatch
