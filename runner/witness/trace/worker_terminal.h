#pragma once
#include <sys/types.h>

#include <string>

#include "runner/os/fd.h"

namespace rankwatch {

// Takes the witness, and so its worker, out of the agent's process group. Launchers kill that whole
// group, and the witness must then end the worker.
//
// On the agent's terminal the worker would be in the background, and be stopped when it set a mode.
// So where there is one, the worker gets a terminal of its own, at which nobody types.
class WorkerTerminal {
 public:
  // A `transparent` worker keeps its group and its terminal.
  explicit WorkerTerminal(bool transparent);

  // Puts a process group into the foreground.
  void GiveTo(pid_t group) const;

  // Negative where there is no terminal.
  int Descriptor() const { return master_.Get(); }
  // What has been written to /dev/tty.
  std::string Read() const;

 private:
  Fd master_;
  Fd slave_;  // While it is open, the master does not hang up.
};

}  // namespace rankwatch
