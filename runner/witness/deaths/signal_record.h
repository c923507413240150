// Which of the signals that a process took is the one that ended it.
//
// Handlers re-raise, exit, abort, hang or recover, so the last signal says little. Each signal that
// could end a process is remembered, cheaply, with the registers that it found. At the end the
// first one counts whose signal frame is still on the stack, or which is itself the fatal one: a
// handler that returned, or left by siglongjmp, leaves no such trace.
#pragma once

#include <csignal>

#include "runner/os/proc.h"
#include "runner/witness/model/process_tree.h"
#include "runner/witness/trace/tracer.h"

namespace rankwatch {

// Whether it is a signal that programs commonly catch in order to give up.
constexpr bool IsInterrupt(int signal) { return signal == SIGINT || signal == SIGHUP; }

// For a thread in its signal stop. Null if the thread has been killed meanwhile.
const ReceivedSignal* RememberSignal(TrackedProcess& process, pid_t tid, const siginfo_t& info,
                                     const ProcessTree& tree, Nanos now);

// `fatal` is the signal that is about to end the process, if any. Null when none counts.
const ReceivedSignal* FirstUnfinishedSignal(const TrackedProcess& process,
                                            const ReceivedSignal* fatal, Tracer& tracer, Nanos now);

// The signal with its registers, and for a fault the mappings that explain its address.
pb::Signal ExplainSignal(const ReceivedSignal& signal);

// Fills in a fault's `mapping` and `stack_start`.
void PlaceFault(const std::vector<MapsLine>& maps, pb::Signal& signal);

// By what the signal itself says.
pb::Signal::Origin OriginOf(const siginfo_t& info, pid_t receiver);

// How the sender of a signal stands to its target.
pb::Sender::Relation RelationOf(pid_t sender, const TrackedProcess& target,
                                const ProcessTree& tree);

}  // namespace rankwatch
