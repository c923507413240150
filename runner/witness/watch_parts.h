#pragma once

#include <functional>

#include "runner/os/scratch_folder.h"
#include "runner/witness/deaths/call_desk.h"
#include "runner/witness/deaths/coroner.h"
#include "runner/witness/deaths/debug_hold.h"
#include "runner/witness/model/informant.h"
#include "runner/witness/trace/launch.h"
#include "runner/witness/deaths/lookout.h"
#include "runner/witness/snapshot/scanner.h"
#include "runner/witness/sessions/worker_output.h"

namespace rankwatch {

// All that watches one worker, wired together.
struct WatchParts {
  // Forks the worker, which waits for `launch.Release`. Throws when it cannot. `let_run` lets the
  // tree run for a moment.
  WatchParts(const pb::WorkerSpec& worker, Uplink& to_agent, Tracer::Observer& observer,
             Scanner::OnEnd on_untraced_end, const std::function<void()>& let_run);

  // Takes in all that the worker has said and printed so far.
  void CatchUp();
  // Records the stacks of the living tree, after what the informants have to add.
  void Look(pb::Look::Reason reason, const TrackedProcess& speaker);
  // What a passive witness does in place of being told of births and deaths.
  void LookAround(const TrackedProcess& below);

  const pb::WorkerSpec& spec;
  Uplink& uplink;
  bool silent = false;  // Deaths are no longer recorded.
  ScratchFolder scratch;
  Invocation invocation;
  ProcessTree tree;
  Informants informants;
  Tracer tracer;
  SessionLog log;
  LastWords words;
  Portraitist portraitist;
  Scanner scanner;
  Launch launch;
  WorkerLink link;
  Autopsy autopsy;
  Coroner coroner;
  Lookout lookout;
  WorkerOutput output;
  CallDesk desk;
  DebugHold hold;

 private:
  Autopsy::Parts AutopsyParts();
  Informants MakeInformants();
  Launch Start();
  WorkerLink::Setup LinkSetup();
};

}  // namespace rankwatch
