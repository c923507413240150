#pragma once

#include <functional>
#include <vector>

#include "runner/witness/deaths/autopsy.h"

namespace rankwatch {

// Records the stacks of a whole living tree.
class Lookout {
 public:
  struct Parts {
    ProcessTree& tree;
    Tracer& tracer;
    Portraitist& portraitist;
    Autopsy& autopsy;
    LastWords& words;
    Uplink& uplink;
    // Lets the tree run for a moment, and takes in what it printed.
    std::function<void()> let_run;
  };

  explicit Lookout(Parts parts) : parts_(std::move(parts)) {}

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
