#include "runner/witness/sessions/lone_test.h"

#include <fmt/format.h>

namespace rankwatch {

Session& StartLoneTest(const std::string& test, TrackedProcess& process, SessionLog& log) {
  Session& session = *log.Open(process, Session::Kind::kCommand);
  log.Start(session, test, pb::Phase::call);
  return session;
}

Session* LoneSessionAtExit(const TrackedProcess& process) {
  if (process.sessions.empty()) return nullptr;
  Session& session = *process.sessions.front();
  return session.kind == Session::Kind::kCommand && !session.IsUnderWay() ? &session : nullptr;
}

void FinishLoneTest(Session& session, WaitStatus status, pb::TestFinished::Result if_successful,
                    const std::string& output, SessionLog& log) {
  pb::TestFinished result;
  result.add_tests(session.test);
  result.set_result(status.Succeeded() ? if_successful : pb::TestFinished::FAILED);
  result.set_duration_s(ToSeconds(MonotonicNow() - session.test_started));
  if (!status.Succeeded()) {
    pb::TestFailed failure;
    failure.add_tests(session.test);
    failure.set_message(fmt::format("exited with status {}", status.ExitCode()));
    failure.set_details(output);
    failure.set_phase(pb::Phase::call);
    log.Fail(session, std::move(failure));
  }
  log.Finish(session, std::move(result));
}

}  // namespace rankwatch
