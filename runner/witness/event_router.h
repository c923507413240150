#pragma once

#include <optional>
#include <vector>

#include "runner/witness/deaths/debug_hold.h"
#include "runner/witness/deaths/exit_recorder.h"
#include "runner/witness/deaths/tree_snapshotter.h"
#include "runner/witness/model/evidence_source.h"
#include "runner/witness/progress/progress_watch.h"
#include "runner/witness/sessions/session_adapter.h"
#include "runner/witness/sessions/worker_link.h"
#include "runner/witness/snapshot/scanner.h"
#include "runner/witness/trace/launch.h"

namespace rankwatch {

// Hands each signal and death in a worker's tree to the parts that need it, in their order, and
// keeps how the worker's first process ended. It reads no message and no output: those that came
// before an event must have been drained.
class EventRouter : public Tracer::Observer {
 public:
  struct Targets {
    const EvidenceSources& sources;
    SessionLog& log;
    SessionAdapter& adapter;
    WorkerLink& link;
    Scanner& scanner;
    ProgressWatch& progress;
  };

  // `senders_seen` is as for ExitInspector.
  EventRouter(const ExitInspector::Parts& parts, const Targets& targets, const Launch& launch,
              bool senders_seen);

  int OnSignal(TrackedProcess& process, pid_t tid, const siginfo_t& info) override;
  void OnExitStop(TrackedProcess& process, pid_t tid, WaitStatus status) override;
  void OnReaped(TrackedProcess& process, WaitStatus status) override;
  void OnJobStop(TrackedProcess& process) override;
  void OnExec(TrackedProcess& process) override;

  // These ends are recorded before a result or an exit that they may explain, but after a death of
  // the first process, which they may follow from. RecordUntracedEnds records those that are left.
  void KeepUntracedEnds(const std::vector<Scanner::End>& ends) { untraced_ends_ = ends; }
  void RecordUntracedEnds();

  // Call at each turn of the loop; `periodic` is true a few times a second.
  void OnTurn(bool periodic);

  // Records the stacks of the living tree, after what the sources have to add.
  void Look(pb::Look::Reason reason, const TrackedProcess& speaker, Nanos deadline = INT64_MAX);
  void RecordStandstill(const pb::Standstill& standstill) const;

  // What a passive witness does in place of being told of births and deaths under `below`.
  void FindUnseenProcesses(const TrackedProcess& below);

  // From now on no death is recorded, except those of processes held for a debugger.
  void StopRecording();
  bool IsRecording() const { return recording_; }

  TreeSnapshotter& Snapshotter() { return tree_snapshotter_; }
  bool HoldsForDebugger() const { return hold_.Holding(); }
  bool FirstEnded() const { return first_ended_; }
  // In the middle of its work.
  bool FirstDied() const { return first_died_; }
  // With the first process's status, or why it could not be started.
  const pb::WorkerEnded& End() const { return end_; }

 private:
  void OnGone(TrackedProcess& process, std::optional<WaitStatus> status);
  void TellSources(const ProcessEvent& event) const;

  ExitInspector::Parts parts_;
  Targets targets_;
  const Launch& launch_;
  ExitInspector inspector_;
  ExitRecorder exit_recorder_{inspector_, parts_};
  TreeSnapshotter tree_snapshotter_{inspector_, parts_};
  DebugHold hold_{parts_.tree, parts_.tracer, exit_recorder_, parts_.agent_link};
  std::vector<Scanner::End> untraced_ends_;
  pb::WorkerEnded end_;
  bool recording_ = true;
  bool first_ended_ = false;
  bool first_died_ = false;
};

}  // namespace rankwatch
