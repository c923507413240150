#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "proto/control.pb.h"
#include "runner/witness/deaths/oom_sampler.h"
#include "runner/witness/output/output_tail.h"
#include "runner/witness/snapshot/process_snapshotter.h"

namespace rankwatch {

// Whether an ending is worth the cost of stacks: a signal or an exit in the middle of a session,
// but no clean-up by an ancestor and no descendant's SIGPIPE. The verdict must excuse all that this
// does.
bool IsDeath(const pb::Ending& ending);

// The one of `held` that called exit_group; 0 if none did, as when a thread executes a program.
pid_t ExitingThread(const std::vector<pid_t>& held, WaitStatus status);

// Gathers the facts of one process's end. What it said and printed must have been read.
class ExitInspector {
 public:
  struct Parts {
    const pb::WorkerSpec& spec;
    ProcessTree& tree;
    Tracer& tracer;
    ProcessSnapshotter& snapshotter;
    OutputTail& tail;
    AgentLink& agent_link;
    std::function<double()> quiet_s;  // As in pb::Look.
  };

  // `senders_seen` is whether signals sent inside the tree are seen on their way.
  ExitInspector(const Parts& parts, bool senders_seen)
      : parts_(parts), senders_seen_(senders_seen) {}

  // Call a few times a second.
  void Tick() { oom_.Sample(); }

  // Of a traced process that stands at its exit, or at `fatal`, a signal that will end it.
  pb::Ending Examine(TrackedProcess& process, WaitStatus status, const ReceivedSignal* fatal);

  // Of a process that is gone unexamined; its status may be lost. AddAftermath adds what a death
  // leaves behind: a traceback, output and survivors.
  pb::Ending OfUntraced(TrackedProcess& process, std::optional<WaitStatus> status);
  void AddAftermath(TrackedProcess& process, pb::Ending& ending);

  // Of a process somewhere under `below`, of which faulthandler's traceback is the only trace.
  pb::Ending OfDump(pid_t pid, const FaulthandlerDump& dump, const TrackedProcess& below) const;

  // A fault of a living process whose handler has not finished.
  std::optional<pb::Ending> UnfinishedFault(const TrackedProcess& process);

 private:
  pb::Ending Outline(const TrackedProcess& process, std::optional<WaitStatus> status) const;
  void AddSigkill(TrackedProcess& process, pb::Ending& ending);
  void AddSurvivors(const TrackedProcess& process, pb::Ending& ending);

  bool WantsPlaceOf(const TrackedProcess& process, const pb::Ending& ending);

  Parts parts_;
  OomSampler oom_;
  bool senders_seen_;
  Nanos glanced_test_ = 0;  // When it started.
  int glances_ = 0;         // In that test.
};

}  // namespace rankwatch
