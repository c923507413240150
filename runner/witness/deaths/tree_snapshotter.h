#pragma once

#include <functional>
#include <vector>

#include "runner/witness/deaths/exit_inspector.h"

namespace rankwatch {

// Records the stacks of a whole living tree.
class TreeSnapshotter {
 public:
  struct Parts {
    ProcessTree& tree;
    Tracer& tracer;
    ProcessSnapshotter& snapshotter;
    ExitInspector& inspector;
    OutputTail& tail;
    AgentLink& agent_link;
    // Lets the tree run for a moment, and takes in what it printed.
    std::function<void()> let_run;
  };

  explicit TreeSnapshotter(Parts parts) : parts_(std::move(parts)) {}

  // After a look BEFORE_TEARDOWN the tree stands still, as long as the tracer is not called.
  void Look(pb::Look::Reason reason, const TrackedProcess& speaker);

  // Has faulthandler write the Python stacks that the last look could not get. That ends those
  // processes.
  void TakeLastPythonStacks();

  // Records those that are still alive, without stacks.
  void RecordLeaks(bool left_running);

 private:
  Parts parts_;
  std::vector<ProcessRef> without_python_stacks_;
};

}  // namespace rankwatch
