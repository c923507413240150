#include "runner/witness/sessions/conclusions.h"

#include <fmt/format.h>

namespace rankwatch {

void StartLoneTest(const pb::WorkerSpec& spec, const Invocation& invocation,
                   TrackedProcess& process, SessionLog& log) {
  const auto guard = invocation.environment.find(kExitGuardVariable);
  const bool is_command = spec.entry().framework() == pb::Framework::command;
  const bool is_rank =
      spec.entry().ranks() > 1 && spec.known_tests_size() == 1 && !UsesListener(spec);
  if (spec.wireup() || (!is_command && !is_rank)) return;
  Session& session = *log.Open(process, Session::Kind::kCommand);
  if (is_rank) session.exit_guard = guard->second;
  log.Start(session, is_rank ? spec.known_tests(0).id() : spec.entry().name(), pb::Phase::call);
}

void ConcludeLoneTest(const pb::WorkerSpec& spec, TrackedProcess& process, WaitStatus status,
                      const std::string& output, SessionLog& log) {
  const auto& sessions = process.sessions;
  if (sessions.empty() || sessions.front()->kind != Session::Kind::kCommand) return;
  Session& session = *sessions.front();
  if (session.IsUnderWay()) return;
  const bool is_rank = !session.exit_guard.empty();
  pb::TestFinished result;
  result.add_tests(session.test);
  // The status does not tell a pass from a skip, so a silent rank leaves that to rank 0.
  if (is_rank && spec.rank() > 0) result.set_result(pb::TestFinished::SKIPPED);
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
  pb::SessionFinished end;
  end.set_exit_status(status.ExitCode());
  if (is_rank) log.Close(process, session, std::move(end));
}

void ConcludeListing(std::optional<GtestListing> listing, TrackedProcess& process,
                     SessionLog& log) {
  if (!listing) return;
  const std::shared_ptr<Session> session = log.Open(process, Session::Kind::kGtest);
  const std::set<std::string> left_out = log.Vet(*session, listing->tests);
  pb::TestsCollected kept;
  for (pb::TestName& test : *listing->tests.mutable_tests()) {
    if (!left_out.contains(test.id())) *kept.add_tests() = std::move(test);
  }
  log.Collected(*session, std::move(kept));
  for (const std::string& test : listing->disabled) {
    if (left_out.contains(test)) continue;
    pb::TestFinished result;
    result.add_tests(test);
    result.set_result(pb::TestFinished::SKIPPED);
    result.set_skip_reason("disabled");
    log.Finish(*session, std::move(result));
  }
  log.Close(process, *session);
}

}  // namespace rankwatch
