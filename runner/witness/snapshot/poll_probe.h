#pragma once
#include <optional>

#include "proto/process.pb.h"
#include "runner/witness/snapshot/thread_wait.h"
#include "runner/witness/trace/tracer.h"

namespace rankwatch {

// What a thread asks for between its sleeps: a lock, a port, a child or a file. Empty if it is not
// seen to ask for the same twice.
//
// The thread must be held, and its process about to be killed. It is led through its system calls
// with its sleeps left out. One that would change anything outside the process is not carried out.
std::optional<pb::Wait> ProbePolling(pid_t pid, const pb::Thread& thread, Tracer& tracer,
                                     WaitReader& waits);

}  // namespace rankwatch
