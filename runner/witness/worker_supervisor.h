#pragma once

#include "runner/witness/witness_loop.h"

namespace rankwatch {

// The life of one worker, from its start until its tree is gone: obeys the agent's orders, waits
// for what the worker leaves behind, and ends it.
class WorkerSupervisor {
 public:
  // Forks the worker. Throws when it cannot.
  WorkerSupervisor(const pb::WorkerSpec& spec, Channel& agent, AgentLink& agent_link,
                   SignalQueue& signals)
      : spec_(spec),
        agent_(agent),
        agent_link_(agent_link),
        loop_(spec, agent, agent_link, signals) {}

  // Returns when the worker has ended and WorkerEnded is sent.
  void Run();

 private:
  bool GoesOn();
  bool MustTearDown() const { return told_to_end_ || loop_.AgentIsGone(); }
  void ReadOrders();
  void Obey(const pb::Order& order);
  void AwaitLeftovers();
  void TakeLastPythonStacks();
  void KillTree();
  void Linger();

  const pb::WorkerSpec& spec_;
  Channel& agent_;
  AgentLink& agent_link_;
  WitnessLoop loop_;
  bool told_to_end_ = false;
};

}  // namespace rankwatch
