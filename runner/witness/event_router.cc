#include "runner/witness/event_router.h"

#include <utility>

#include "runner/os/signals.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

void NoteQuietExit(const TrackedProcess& process, Nanos now) {
  constexpr size_t kMostKept = 3;
  constexpr Nanos kQuickestPython = 5 * kMillisecond;
  if (!process.parent ||
      (process.has_executed && (now - process.started < kQuickestPython || !process.IsPython())))
    return;
  auto& exits = process.parent->quiet_exits;
  if (exits.size() == kMostKept) exits.pop_front();
  exits.emplace_back(process.pid, now);
}

}  // namespace

EventRouter::EventRouter(const ExitInspector::Parts& parts, const Targets& targets,
                         const Launch& launch, bool senders_seen)
    : parts_(parts), targets_(targets), launch_(launch), inspector_(parts, senders_seen) {}

int EventRouter::OnSignal(TrackedProcess& process, pid_t tid, const siginfo_t& info) {
  if (!recording_) return info.si_signo;
  if (info.si_signo == SIGALRM && !process.sessions.empty() &&
      process.Whereabouts().passed_limit_s() > 0) {
    Look(pb::Look::FRAMEWORK_TIMEOUT, process);
    process.sessions.back()->own_limit_s = 0;
  }
  exit_recorder_.OnSignal(process, tid, info);
  return parts_.spec.debug() ? hold_.OnSignal(process, tid, info.si_signo) : info.si_signo;
}

void EventRouter::OnExitStop(TrackedProcess& process, pid_t tid, WaitStatus status) {
  if (!recording_) return;
  if (!status.Succeeded() && !process.examined) parts_.tail.CatchUpWith(process);
  if (!status.Succeeded()) TellSources({ProcessEvent::Kind::kFailingExit, process, status});
  if (tid == process.pid && status.Succeeded()) NoteQuietExit(process, parts_.agent_link.Now());
  exit_recorder_.OnExitStop(process, tid, status);
  if (tid == process.pid) TellSources({ProcessEvent::Kind::kExit, process, status});
}

void EventRouter::OnReaped(TrackedProcess& process, WaitStatus status) {
  targets_.link.ReleaseResultsOf(process);
  if (process.first && recording_) {
    first_ended_ = true;
    if (status.Exited()) end_.set_exit_code(status.ExitCode());
    if (!status.Exited()) end_.set_fatal_signal(SignalName(status.FatalSignal()));
    if (const std::string error = launch_.Error(); !error.empty()) {
      end_.set_error(ValidText(error));
      end_.set_not_executed(true);
      return;
    }
    first_died_ = !status.Exited() || process.Whereabouts().in_session();
    if (status.Exited()) FindUnseenProcesses(*parts_.tree.Speaker());
    exit_recorder_.OnGone(process, status);
    if (status.Exited()) targets_.adapter.OnExit(process, status);
  }
  OnGone(process, status);
}

void EventRouter::OnJobStop(TrackedProcess& process) {
  if (!process.first || !parts_.spec.transparent() || !recording_) return;
  pb::Notice notice;
  notice.set_stopped_by(process.stop_signal);
  parts_.agent_link.Send(notice);
}

void EventRouter::OnExec(TrackedProcess& process) {
  parts_.tail.Files().NoteExec(process);
  targets_.progress.NoteExec(process);
  if (recording_) TellSources({ProcessEvent::Kind::kExec, process});
}

void EventRouter::RecordUntracedEnds() {
  for (const auto& [process, status] : std::exchange(untraced_ends_, {})) {
    if (parts_.tree.Find(process->pid) != process) continue;  // The tracer has reaped it.
    targets_.link.ReleaseResultsOf(*process);
    parts_.tree.Remove(process->pid);
    OnGone(*process, status);
  }
}

void EventRouter::OnTurn(bool periodic) {
  if (!recording_) return;
  if (periodic || hold_.IsReleasing()) hold_.Tick();
  if (periodic) inspector_.Tick();
}

void EventRouter::Look(pb::Look::Reason reason, const TrackedProcess& speaker, Nanos deadline) {
  using Kind = ProcessEvent::Kind;
  TellSources({reason == pb::Look::STUCK_CHECK ? Kind::kQuickSnapshot : Kind::kSnapshot, speaker});
  tree_snapshotter_.Look(reason, speaker, deadline);
}

void EventRouter::RecordStandstill(const pb::Standstill& standstill) const {
  if (standstill.quiet_s() > 0)
    TellSources({ProcessEvent::Kind::kStandstill, *parts_.tree.Speaker()});
  pb::Event event;
  *event.mutable_standstill() = standstill;
  parts_.agent_link.Record(std::move(event));
}

void EventRouter::FindUnseenProcesses(const TrackedProcess& below) {
  if (launch_.traced || !recording_) return;
  RecordUntracedEnds();
  targets_.scanner.Scan();
  exit_recorder_.RecordUnseenCrashes(below);
}

void EventRouter::StopRecording() {
  hold_.Abandon();
  recording_ = false;
}

void EventRouter::OnGone(TrackedProcess& process, std::optional<WaitStatus> status) {
  if (recording_) exit_recorder_.OnGone(process, status);
  TellSources({ProcessEvent::Kind::kGone, process});
  if (process.end_matters) targets_.progress.NoteDeath();
  if (!process.sessions.empty()) targets_.log.Abandon(process);
}

void EventRouter::TellSources(const ProcessEvent& event) const {
  for (const auto& source : targets_.sources) source->OnProcess(event);
}

}  // namespace rankwatch
