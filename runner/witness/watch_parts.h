#pragma once

#include <functional>

#include "runner/os/scratch_folder.h"
#include "runner/witness/deaths/debug_hold.h"
#include "runner/witness/deaths/exit_recorder.h"
#include "runner/witness/deaths/seccomp_handler.h"
#include "runner/witness/deaths/tree_snapshotter.h"
#include "runner/witness/model/evidence_source.h"
#include "runner/witness/sessions/worker_output.h"
#include "runner/witness/snapshot/scanner.h"
#include "runner/witness/trace/launch.h"

namespace rankwatch {

// All that watches one worker, wired together.
struct WatchParts {
  // Forks the worker, which waits for `launch.Release`. Throws when it cannot. `let_run` lets the
  // tree run for a moment.
  WatchParts(const pb::WorkerSpec& worker, AgentLink& to_agent, Tracer::Observer& observer,
             Scanner::OnEnd on_untraced_end, const std::function<void()>& let_run);

  // Takes in all that the worker has said and printed so far.
  void CatchUp();
  // Records the stacks of the living tree, after what the sources have to add.
  void Look(pb::Look::Reason reason, const TrackedProcess& speaker);
  // What a passive witness does in place of being told of births and deaths.
  void LookAround(const TrackedProcess& below);

  const pb::WorkerSpec& spec;
  AgentLink& agent_link;
  bool silent = false;  // Deaths are no longer recorded.
  ScratchFolder scratch;
  Invocation invocation;
  ProcessTree tree;
  EvidenceSources sources;
  Tracer tracer;
  SessionLog log;
  OutputTail tail;
  ProcessSnapshotter snapshotter;
  Scanner scanner;
  Launch launch;
  WorkerLink link;
  ExitInspector inspector;
  ExitRecorder exit_recorder;
  TreeSnapshotter tree_snapshotter;
  WorkerOutput output;
  SeccompHandler seccomp;
  DebugHold hold;

 private:
  ExitInspector::Parts InspectorParts();
  EvidenceSources MakeSources();
  Launch Start();
  WorkerLink::Setup LinkSetup();
};

}  // namespace rankwatch
