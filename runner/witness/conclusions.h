// Results that are known only when a worker's first process has exited.
#pragma once

#include <optional>
#include <string>

#include "runner/os/wait_status.h"
#include "runner/witness/framework.h"
#include "runner/witness/session_log.h"

namespace rankwatch {

// Passes or fails a command that is one test. Does nothing for any other.
void ConcludeCommand(TrackedProcess& process, WaitStatus status, const std::string& output,
                     SessionLog& log);

// Records the tests that a GoogleTest binary listed, the disabled ones as skipped.
void ConcludeListing(std::optional<GtestListing> listing, TrackedProcess& process, SessionLog& log);

}  // namespace rankwatch
