#pragma once

#include <vector>

#include "runner/witness/deaths/exit_inspector.h"

namespace rankwatch {

// Records the stacks of a whole living tree.
class TreeSnapshotter {
 public:
  TreeSnapshotter(ExitInspector& inspector, const ExitInspector::Parts& parts)
      : inspector_(inspector), parts_(parts) {}

  // After a look BEFORE_TEARDOWN the tree stands still, as long as the tracer is not called.
  // Processes that are reached after `deadline` get no stacks.
  void Look(pb::Look::Reason reason, const TrackedProcess& speaker, Nanos deadline);

  // faulthandler can write the Python stacks that the last look could not get, which ends their
  // process. This returns such processes, and stops the whole tree if there are any, since the
  // first death would move the others. Ask one at a time, and record its dump once it has ended.
  std::vector<ProcessRef> StopForPythonDumps();
  static void AskForPythonDump(const TrackedProcess& process);
  void RecordPythonDump(const TrackedProcess& process);

  // Records those that are still alive, without stacks.
  void RecordLeaks(bool left_running);

 private:
  // Moves threads on, to learn what they wait for. Nothing but a kill may follow.
  void ProbeWaits(pb::Look& look, WaitReader& waits, Nanos deadline);

  ExitInspector& inspector_;
  ExitInspector::Parts parts_;
  std::vector<ProcessRef> without_python_stacks_;
};

}  // namespace rankwatch
