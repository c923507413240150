#pragma once

#include <map>
#include <set>

#include "runner/witness/deaths/exit_recorder.h"

namespace rankwatch {

// For `--debug`: stops a process at a crash signal, and lets go of it so that a debugger can
// attach.
//
// A signal that has a handler is delivered with SIGSTOP right behind it, so the process stands at
// the handler's first instruction and goes on later as it would have. A signal without one would
// end the process, so SIGSTOP takes its place, and the process is killed when the hold is over.
// Either way its ending is taken first, since nothing can be seen of it while a debugger has it.
class DebugHold {
 public:
  DebugHold(ProcessTree& tree, Tracer& tracer, ExitRecorder& exit_recorder, AgentLink& agent_link)
      : tree_(tree), tracer_(tracer), exit_recorder_(exit_recorder), agent_link_(agent_link) {}

  // Call once the exit recorder has seen the signal. Returns the one to deliver.
  int OnSignal(const TrackedProcess& process, pid_t tid, int signal);

  // A hold is over when the process is gone or continued, or its debugger has left.
  void Tick();
  bool Holding() const { return !holds_.empty(); }
  // Whether the next Tick should not wait, since a process is just being released.
  bool IsReleasing() const;

  // Records the endings of those that are still held, before the tree is killed.
  void Abandon();

 private:
  struct Hold {
    bool fatal = false;
    bool releasing = false;
    bool released = false;
    bool debugged = false;
  };

  bool IsOver(const ProcessRef& process, Hold& hold);
  void Tell(const TrackedProcess& process, bool over);

  ProcessTree& tree_;
  Tracer& tracer_;
  ExitRecorder& exit_recorder_;
  AgentLink& agent_link_;
  std::map<ProcessRef, Hold> holds_;
  std::set<ProcessRef> held_before_;  // A handler's own signal is not held again.
};

}  // namespace rankwatch
