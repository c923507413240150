// Results that are known only when a worker's first process has exited.
#pragma once

#include <optional>
#include <string>

#include "runner/os/process/wait_status.h"
#include "runner/witness/sessions/framework.h"
#include "runner/witness/sessions/session_log.h"

namespace rankwatch {

// A launch that is a single test starts it at once, and its exit status passes or fails it: a plain
// command, or a rank of GoogleTest, since MPI programs often let only rank 0 print. Both do nothing
// for any other launch.
void StartLoneTest(const pb::WorkerSpec& spec, const Invocation& invocation,
                   TrackedProcess& process, SessionLog& log);
void ConcludeLoneTest(const pb::WorkerSpec& spec, TrackedProcess& process, WaitStatus status,
                      const std::string& output, SessionLog& log);

// Records the tests that a GoogleTest binary listed, the disabled ones as skipped.
void ConcludeListing(std::optional<GtestListing> listing, TrackedProcess& process, SessionLog& log);

}  // namespace rankwatch
