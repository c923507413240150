#pragma once

#include <map>

#include "runner/os/signals.h"
#include "runner/witness/event_router.h"
#include "runner/witness/watch_parts.h"

namespace rankwatch {

// The life of one worker, from its start until its tree is gone: the witness's event loop.
class WitnessLoop {
 public:
  // Starts the worker. Throws when it cannot.
  WitnessLoop(const pb::WorkerSpec& spec, Channel& agent, AgentLink& agent_link,
              SignalQueue& signals);

  // Returns when the worker has ended and WorkerEnded is sent.
  void Run();

 private:
  // Waits for something to happen, at most until the next tick or for `patience`, and handles it.
  void Step(Nanos patience = kSecond);
  void Tick();
  void CheckTimeLimit();
  void ReadOrders();
  void Obey(const pb::Order& order);
  void ReadSignals();

  void AwaitLeftovers();
  void KillTree();
  void Linger();

  Channel& agent_;
  SignalQueue& signals_;
  EventRouter router_;
  WatchParts parts_;

  bool frozen_ = false;  // The last look has been taken.
  bool must_tear_down_ = false;
  bool overran_ = false;
  bool scanning_ = false;  // Some process is not traced.
  Nanos next_tick_ = 0;
  // By signal and sender, when it last reached the witness itself.
  std::map<std::pair<int, pid_t>, Nanos> own_signals_;
};

}  // namespace rankwatch
