#pragma once
#include <vector>

#include "runner/witness/model/agent_link.h"
#include "runner/witness/model/process_tree.h"

namespace rankwatch {

// Records what comes after the ends of processes that may have raised an exception, and of their
// ancestors: the signs that a test or a server has got over it.
class Sequels {
 public:
  Sequels(const ProcessTree& tree, AgentLink& agent_link) : tree_(tree), agent_link_(agent_link) {}

  // While the process stands at its exit, if it is traced.
  void NoteEnd(const TrackedProcess& process);
  // Of a process that runs the program that it was started for.
  void NoteRunning(const TrackedProcess& process);
  // Call before a failure or the stacks are recorded.
  void CatchUp();

 private:
  struct Ended {
    ProcessRef process;
    Nanos time = 0;
    bool parent_slept = false;  // As one does that polls for its end.
    pb::Sequel sequel;
    std::string script;
  };
  void Record(const pb::Sequel& sequel, Nanos time);

  const ProcessTree& tree_;
  AgentLink& agent_link_;
  std::vector<Ended> ended_;  // The latest that are not replaced.
};

}  // namespace rankwatch
