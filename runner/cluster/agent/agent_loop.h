#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "runner/cluster/agent/agent.h"
#include "runner/cluster/link/transport.h"
#include "runner/os/signals.h"

namespace rankwatch {

// One rankwatch process of a run: an agent, its ways to the others, and the loop that serves both.
// The first one also carries the coordinator's messages; those for its own agent never leave it.
class AgentLoop {
 public:
  // Joins the launcher's other ranks, if there are any.
  AgentLoop();

  bool Coordinates() const { return startup_.Rank() == 0 || Size() == 1; }
  int Size() const { return startup_.Ranks(); }
  const StartupState& Inherited() const { return startup_; }

  // For the others: obeys until the run is over, and returns the process's exit status.
  int Serve();

  // For the coordinator.
  void Send(int agent, const pb::Order& order);

  // Waits a little for something to happen, and passes every notice to `hear`.
  void Step(const std::function<void(int agent, pb::Notice&&)>& hear);

  // Ends the workers that are left, and tells every agent that the run is over. If MPI then
  // hangs, the process exits with `status`.
  void Close(bool all_live, int status);

 private:
  void Tell(pb::Notice notice);
  void NoteWork(bool is_heartbeat);
  int PatienceMs() const;
  void Wait();
  void ReadSignals();
  void DrainWorkers();
  void FinishTogether(int status);

  StartupState startup_;
  SignalQueue signals_;
  std::unique_ptr<Transport> transport_;  // Null when there are no others.
  std::deque<pb::Notice> own_notices_;
  std::deque<pb::Order> own_orders_;
  Agent agent_;
  Nanos last_work_ = MonotonicNow();  // The last message that was no heartbeat.
  Nanos next_reading_ = 0;            // Of witnesses that say nothing.
  bool interrupted_ = false;
};

}  // namespace rankwatch
