#pragma once

#include <map>
#include <optional>
#include <set>

#include "runner/witness/model/evidence_source.h"
#include "runner/witness/snapshot/process_snapshotter.h"
#include "runner/witness/trace/signal_filter.h"

namespace rankwatch {

// Answers the calls that the signal filter holds, having noted what each is about to do.
class SeccompHandler {
 public:
  SeccompHandler(Fd listener, ProcessTree& tree, Tracer& tracer, ProcessSnapshotter& snapshotter,
                 const AgentLink& clock, const EvidenceSources& sources)
      : filter_(std::move(listener)),
        tree_(tree),
        tracer_(tracer),
        snapshotter_(snapshotter),
        clock_(clock),
        sources_(sources) {}

  // Negative when the worker has no filter.
  int Descriptor() const { return filter_.Descriptor(); }

  // Takes a call. The descriptor must be readable. True if it matters which test has made it.
  bool Collect();

  // Answers those taken. One that attaches a tracer waits until the witness has let its target go.
  void Dispatch();

 private:
  struct HeldCall {
    SignalFilter::Call call;
    ProcessRef released;  // For its sake.
    std::optional<ResourceRequest> request;
  };

  // Returns whether the call may go ahead now.
  bool Prepare(HeldCall& held);
  void PrepareDelivery(const SignalFilter::Call& call);
  void NoteSignal(const SignalFilter::Call& call);
  std::vector<ProcessRef> TargetsOf(const SignalFilter::Call& call) const;

  SignalFilter filter_;
  ProcessTree& tree_;
  Tracer& tracer_;
  ProcessSnapshotter& snapshotter_;
  const AgentLink& clock_;
  const EvidenceSources& sources_;
  std::vector<HeldCall> held_;
  // Taking a sender's stacks interrupts its call. They wait here, by thread, until it comes again.
  std::map<pid_t, pb::Sender> senders_;
  std::set<pid_t> debuggers_;  // Likewise interrupted, and their debuggee's call is mended.
  std::set<pid_t> debugged_;   // Processes that a debugger has asked for while they had no tracer.
};

}  // namespace rankwatch
