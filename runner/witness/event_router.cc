#include "runner/witness/event_router.h"

#include "runner/os/signals.h"
#include "runner/text/utf8.h"
#include "runner/witness/sessions/conclusions.h"

namespace rankwatch {

int EventRouter::OnSignal(TrackedProcess& process, pid_t tid, const siginfo_t& info) {
  if (parts_.silent) return info.si_signo;
  if (info.si_signo == SIGALRM && !process.sessions.empty()) {
    parts_.CatchUp();
    if (process.Whereabouts().passed_limit_s() > 0) {
      parts_.Look(pb::Look::FRAMEWORK_TIMEOUT, process);
      process.sessions.back()->own_limit_s = 0;
    }
  }
  parts_.exit_recorder.OnSignal(process, tid, info);
  return parts_.spec.debug() ? parts_.hold.OnSignal(process, tid, info.si_signo) : info.si_signo;
}

void EventRouter::OnExitStop(TrackedProcess& process, pid_t tid, WaitStatus status) {
  if (parts_.silent) return;
  if (!status.Succeeded()) {
    for (const auto& source : parts_.sources) source->BeforeInspection(process);
  }
  parts_.exit_recorder.OnExitStop(process, tid, status);
  if (tid != process.pid) return;
  for (const auto& source : parts_.sources) source->OnExit(process, status);
}

void EventRouter::OnReaped(TrackedProcess& process, WaitStatus status) {
  if (process.first && !parts_.silent) {
    first_ended_ = true;
    parts_.CatchUp();
    if (status.Exited()) end_.set_exit_code(status.ExitCode());
    if (!status.Exited()) end_.set_fatal_signal(SignalName(status.FatalSignal()));
    if (const std::string error = parts_.launch.Error(); !error.empty()) {
      end_.set_error(ValidText(error));
      end_.set_not_executed(true);
      return;
    }
    first_died_ = !status.Exited() || process.Whereabouts().in_session();
    if (status.Exited()) parts_.LookAround(*parts_.output.Speaker());
    parts_.exit_recorder.OnGone(process, status);
    if (parts_.spec.listing() && status.Succeeded()) {
      ConcludeListing(ReadGtestListing(parts_.spec, parts_.invocation, parts_.scratch.Path()),
                      process, parts_.log);
    }
    if (status.Exited())
      ConcludeLoneTest(parts_.spec, process, status, parts_.tail.OfWorker(), parts_.log);
  }
  OnGone(process, status);
}

void EventRouter::OnGone(TrackedProcess& process, std::optional<WaitStatus> status) {
  if (!parts_.silent) parts_.exit_recorder.OnGone(process, status);
  for (const auto& source : parts_.sources) source->OnGone(process);
  if (!process.sessions.empty()) parts_.log.Abandon(process);
}

void EventRouter::OnJobStop(TrackedProcess& process) {
  if (!process.first || !parts_.spec.transparent() || parts_.silent) return;
  pb::Notice notice;
  notice.set_stopped_by(process.stop_signal);
  parts_.agent_link.Send(notice);
}

// So that the child is born in the right test.
void EventRouter::OnFork() {
  parts_.link.Drain();
  if (parts_.spec.entry().framework() == pb::Framework::gtest) parts_.output.Drain();
}

void EventRouter::OnExec(const TrackedProcess& process) {
  if (parts_.silent) return;
  for (const auto& source : parts_.sources) source->OnExec(process);
}

}  // namespace rankwatch
