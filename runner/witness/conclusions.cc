#include "runner/witness/conclusions.h"

#include <fmt/format.h>

namespace rankwatch {

void ConcludeCommand(TrackedProcess& process, WaitStatus status, const std::string& output,
                     SessionLog& log) {
  const auto& sessions = process.sessions;
  if (sessions.empty() || sessions.front()->kind != Session::Kind::kCommand) return;
  Session& session = *sessions.front();
  pb::TestFinished result;
  result.add_tests(session.test);
  result.set_duration_s(ToSeconds(MonotonicNow() - session.test_started));
  if (!status.Succeeded()) {
    result.set_result(pb::TestFinished::FAILED);
    pb::TestFailed failure;
    failure.add_tests(session.test);
    failure.set_message(fmt::format("exited with status {}", status.ExitCode()));
    failure.set_details(output);
    failure.set_phase(pb::Phase::call);
    log.Fail(session, std::move(failure));
  }
  log.Finish(session, std::move(result));
}

void ConcludeListing(std::optional<GtestListing> listing, TrackedProcess& process,
                     SessionLog& log) {
  if (!listing) return;
  const std::shared_ptr<Session> session = log.Open(process, Session::Kind::kGtest);
  log.Collected(*session, std::move(listing->tests));
  for (const std::string& test : listing->disabled) {
    pb::TestFinished result;
    result.add_tests(test);
    result.set_result(pb::TestFinished::SKIPPED);
    result.set_skip_reason("disabled");
    log.Finish(*session, std::move(result));
  }
  log.Close(process, *session, 0);
}

}  // namespace rankwatch
