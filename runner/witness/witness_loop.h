#pragma once

#include <poll.h>

#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "runner/os/scratch_folder.h"
#include "runner/os/signals.h"
#include "runner/witness/deaths/seccomp_handler.h"
#include "runner/witness/event_router.h"
#include "runner/witness/sessions/worker_output.h"
#include "runner/witness/trace/worker_terminal.h"

namespace rankwatch {

// The witness's event loop, and the owner of all that watches one worker. Calls go one way, from
// here to the parts, in three steps at each turn:
//
//   Collect   takes stops, ends, held system calls and the sources' readings; records nothing.
//   Drain     reads the test messages and the output, and so learns which test is running.
//   Dispatch  records what was collected, and resumes the threads.
//
// A test is announced before it logs, forks or dies, so in this order nothing is recorded in the
// test before its own.
class WitnessLoop {
 public:
  // Forks the worker, which waits for LaunchWorker. Throws when it cannot.
  WitnessLoop(const pb::WorkerSpec& spec, Channel& agent, AgentLink& agent_link,
              SignalQueue& signals);

  // Records WorkerStarted, and lets the worker run.
  void LaunchWorker();

  // One turn, after waiting for something to happen: until the next tick, and for `patience`, at
  // most.
  void Step(Nanos patience = kSecond);

  // Turns, with no wait, until nothing is left to collect or up to a bound.
  void Settle();

  // Takes in all that the worker has said and printed so far.
  void DrainAll();

  // Records the stacks of the living tree. After a look BEFORE_TEARDOWN it stands still until Thaw.
  // `patience_s` is as in pb::Order.
  void Look(pb::Look::Reason reason, double patience_s);
  bool IsFrozen() const { return frozen_; }
  void Thaw() { frozen_ = false; }

  // Passes a signal on to the worker's first process, unless it has had it already.
  void ForwardSignal(int signal, pid_t sender);

  void OpenGate() { link_.OpenGate(); }
  // Records that the stall timeout has passed, unless the tree has moved meanwhile.
  void EndIfStalled();

  // Adds the living descendants that no tracing has told of to the tree.
  void Scan() { scanner_.Scan(); }

  // Lets the sources finish, and records WorkerEnded.
  void RecordEnd(bool torn_down);

  // Whether the agent's descriptor has been readable since the last call. After IgnoreOrders it is
  // not waited on.
  bool TakeOrdersWaiting() { return std::exchange(orders_waiting_, false); }
  void IgnoreOrders() { takes_orders_ = false; }
  bool AgentIsGone() const { return agent_gone_; }

  const ProcessTree& Tree() const { return tree_; }
  EventRouter& Router() { return router_; }
  bool IsTraced() const { return launch_.traced; }
  bool Childless() const { return tracer_.Childless(); }

 private:
  // What one turn has collected.
  struct Batch {
    bool periodic = false;
    bool needs_test = false;  // Some of it belongs to a test, which only a full drain can name.
    bool has_messages = false;
    bool has_output = false;
    bool has_terminal_output = false;
    WorkerLink::Waiting waiting;
    std::vector<Scanner::End> untraced_ends;
    std::vector<EvidenceSource*> sources;  // Those that have something to record.
  };

  // The first of `requests_`. The sources' follow, then the link's, and then the scanner's.
  enum Request { kSignals, kSeccomp, kOutput, kTerminal, kOrders, kRoomAtAgent, kFirstSource };

  Launch Fork();
  WorkerLink::Setup LinkSetup();
  FindProcess Finder() { return std::bind_front(&Scanner::Adopt, &scanner_); }

  bool CanWorkerRun() const;
  bool HasWork() const;
  void Await(Nanos patience);
  Batch Collect();
  void Drain(const Batch& batch);
  void Dispatch(const Batch& batch);

  void PrepareLastLook(double patience_s);
  void AnswerPause(const Session* session);  // Null for one that was prolonged.
  void Tick();
  bool StandAsideIfUnheard();
  void CheckTimeLimit();
  void RecordOverrun(const SessionLog::Overrun& overrun, bool stalled);
  // False when none was queued.
  bool ReadSignal();
  void NoteJobControl(int signal);

  const pb::WorkerSpec& spec_;
  Channel& agent_;
  AgentLink& agent_link_;
  SignalQueue& signals_;

  WorkerTerminal terminal_{spec_.transparent()};
  ScratchFolder scratch_;
  Invocation invocation_;
  ProcessTree tree_{agent_link_};
  EvidenceSources sources_;  // Made by Fork.
  Tracer tracer_{tree_};
  SessionLog log_{spec_, tree_, agent_link_, sources_};
  OutputTail tail_{spec_, tree_, agent_link_, sources_};
  std::unique_ptr<SessionAdapter> adapter_ =
      SessionAdapter::For({spec_, scratch_.Path(), invocation_, tree_, log_, tail_});
  ProcessSnapshotter snapshotter_{spec_, tree_, tracer_, invocation_.environment};
  Scanner scanner_{tree_, snapshotter_};
  ProgressWatch progress_{{spec_, tree_, log_, tail_, sources_, tracer_, snapshotter_}};
  Launch launch_ = Fork();
  WorkerLink link_{LinkSetup(), log_, tail_, agent_link_};
  WorkerOutput output_{std::move(launch_.output), link_, tail_, *adapter_};
  SeccompHandler seccomp_{
      std::move(launch_.filter), tree_, tracer_, snapshotter_, agent_link_, sources_};
  EventRouter router_{{spec_, tree_, tracer_, snapshotter_, tail_, agent_link_,
                       std::bind_front(&ProgressWatch::QuietS, &progress_)},
                      {sources_, log_, *adapter_, link_, scanner_, progress_},
                      launch_,
                      seccomp_.Descriptor() >= 0};

  std::vector<pollfd> requests_;
  size_t link_requests_ = 0;  // None while the link rests.
  bool is_pause_prolonged_ = false;
  bool frozen_ = false;
  bool scanning_ = !launch_.traced;  // Some process is not traced.
  bool children_changed_ = false;
  bool orders_waiting_ = false;
  bool takes_orders_ = true;
  bool agent_gone_ = false;
  bool overran_ = false;
  bool job_told_to_stop_ = false;  // By SIGTSTP or its like, which does not stop the witness.
  Nanos next_tick_ = 0;
  // By signal and sender, when it last reached the witness itself.
  std::map<std::pair<int, pid_t>, Nanos> own_signals_;
};

}  // namespace rankwatch
