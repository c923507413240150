#pragma once

#include <sys/wait.h>

namespace rankwatch {

// A status word as waitpid gives it.
class WaitStatus {
 public:
  explicit WaitStatus(int word) : word_(word) {}

  bool Exited() const { return WIFEXITED(word_); }
  int ExitCode() const { return WEXITSTATUS(word_); }
  bool Succeeded() const { return word_ == 0; }

  // 0 unless a signal ended the process.
  int FatalSignal() const { return WIFSIGNALED(word_) ? WTERMSIG(word_) : 0; }
  bool DumpedCore() const { return WIFSIGNALED(word_) && WCOREDUMP(word_); }

  bool Stopped() const { return WIFSTOPPED(word_); }
  int StopSignal() const { return WSTOPSIG(word_); }

  // The PTRACE_EVENT_* of a stop, or 0.
  int PtraceEvent() const { return word_ >> 16; }

 private:
  int word_;
};

}  // namespace rankwatch
