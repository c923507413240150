// A launch that is a single test, which the exit status passes or fails.
#pragma once

#include <string>

#include "runner/os/process/wait_status.h"
#include "runner/witness/sessions/session_log.h"

namespace rankwatch {

// The session of such a test, which starts at once.
Session& StartLoneTest(const std::string& test, TrackedProcess& process, SessionLog& log);

// The session of `process`, if it is still that of a lone test and was not left early; else null.
Session* LoneSessionAtExit(const TrackedProcess& process);

// A failure has `output` as its details, and a success the result `if_successful`.
void FinishLoneTest(Session& session, WaitStatus status, pb::TestFinished::Result if_successful,
                    const std::string& output, SessionLog& log);

}  // namespace rankwatch
