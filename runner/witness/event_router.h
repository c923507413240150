#pragma once

#include <optional>

#include "runner/witness/watch_parts.h"

namespace rankwatch {

// Hands each birth, signal and death in a worker's tree to the parts that need it, in their order,
// and keeps how the worker's first process ended.
class EventRouter : public Tracer::Observer {
 public:
  // `parts` need not be made yet.
  explicit EventRouter(WatchParts* parts) : parts_(*parts) {}

  int OnSignal(TrackedProcess& process, pid_t tid, const siginfo_t& info) override;
  void OnExitStop(TrackedProcess& process, pid_t tid, WaitStatus status) override;
  void OnReaped(TrackedProcess& process, WaitStatus status) override;
  void OnJobStop(TrackedProcess& process) override;
  void OnFork() override;
  void OnExec(const TrackedProcess& process) override;
  // The status of a process that was not traced may be lost.
  void OnGone(TrackedProcess& process, std::optional<WaitStatus> status);

  bool FirstEnded() const { return first_ended_; }
  // In the middle of its work.
  bool FirstDied() const { return first_died_; }
  // With the first process's status, or why it could not be started.
  const pb::WorkerEnded& End() const { return end_; }

 private:
  WatchParts& parts_;
  pb::WorkerEnded end_;
  bool first_ended_ = false;
  bool first_died_ = false;
};

}  // namespace rankwatch
