#pragma once

#include <map>
#include <optional>

#include "runner/witness/snapshot/process_snapshotter.h"
#include "runner/witness/trace/signal_filter.h"

namespace rankwatch {

// Answers the calls that the signal filter holds, having noted what each is about to do.
class SeccompHandler {
 public:
  SeccompHandler(Fd listener, ProcessTree& tree, Tracer& tracer, ProcessSnapshotter& snapshotter,
                 const AgentLink& clock)
      : filter_(std::move(listener)),
        tree_(tree),
        tracer_(tracer),
        snapshotter_(snapshotter),
        clock_(clock) {}

  // Negative when the worker has no filter.
  int Descriptor() const { return filter_.Descriptor(); }

  // Call when the descriptor is readable.
  void Answer();

 private:
  void NoteSignal(const SignalFilter::Call& call);
  std::vector<ProcessRef> TargetsOf(const SignalFilter::Call& call) const;

  SignalFilter filter_;
  ProcessTree& tree_;
  Tracer& tracer_;
  ProcessSnapshotter& snapshotter_;
  const AgentLink& clock_;
  // Taking a sender's stacks interrupts its call. They wait here, by thread, until it comes again.
  std::map<pid_t, pb::Sender> portrayed_;
};

}  // namespace rankwatch
