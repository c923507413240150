#include "runner/witness/deaths/debug_hold.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "runner/os/clock.h"
#include "runner/os/proc.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// A stopped process that its tracer lets go of has to run in order to stop again. Until then it
// looks like one that has been continued.
void AwaitStandstill(pid_t pid) {
  const Nanos deadline = MonotonicNow() + (5 * kSecond);
  while (ReadStat(pid).value_or(ProcStat{}).state == 'R' && MonotonicNow() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

int DebugHold::OnSignal(const TrackedProcess& process, pid_t tid, int signal) {
  constexpr std::array kCrashes = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
  const ProcessRef held = tree_.Find(process.pid);
  if (std::ranges::count(kCrashes, signal) == 0 || !held || held_before_.contains(held))
    return signal;
  const bool fatal = held->prepared.has_value();
  if (!exit_recorder_.Foresee(*held, signal)) return signal;
  held_before_.insert(held);
  holds_[held].fatal = fatal;
  if (fatal) return SIGSTOP;
  tgkill(process.pid, tid, SIGSTOP);
  return signal;
}

void DebugHold::Tick() {
  for (auto hold = holds_.begin(); hold != holds_.end();)
    hold = IsOver(hold->first, hold->second) ? holds_.erase(hold) : std::next(hold);
}

bool DebugHold::IsReleasing() const {
  return std::ranges::any_of(holds_, [](const auto& hold) { return hold.second.releasing; });
}

void DebugHold::Abandon() {
  for (const auto& [process, hold] : std::exchange(holds_, {})) {
    if (process->prepared) exit_recorder_.OnGone(*process, std::nullopt);
  }
}

bool DebugHold::IsOver(const ProcessRef& process, Hold& hold) {
  if (tree_.Find(process->pid) != process) {
    if (hold.released) Tell(*process, true);
    return true;
  }
  if (!hold.released) {
    if (!hold.releasing && process->stop_signal == 0) return false;
    if (!std::exchange(hold.releasing, true)) tracer_.Release(process, getpid());
    if (tracer_.IsReleasing(process)) return false;
    hold.releasing = false;
    AwaitStandstill(process->pid);
    hold.released = process->examined = true;
    if (process->prepared) Tell(*process, false);
    return false;
  }
  // The state first: a debugger that attaches between the two readings changes it.
  const bool stopped = ReadStat(process->pid).value_or(ProcStat{}).state == 'T';
  const bool debugged = ReadStatus(process->pid).value_or(ProcStatus{}).tracer != 0;
  hold.debugged = hold.debugged || debugged;
  if (debugged || (stopped && !hold.debugged)) return false;
  // SIGKILL wakes it too. It then dies, perhaps slowly, of what it was held for.
  const std::optional<ProcStatus> status = ReadStatus(process->pid);
  if (!status || status->HasPending(SIGKILL)) return false;
  if (hold.fatal) {
    kill(process->pid, SIGKILL);
    return false;
  }
  if (tracer_.TakeBack(process)) {
    process->prepared.reset();
    process->examined = false;
  }
  process->stop_signal = 0;
  kill(process->pid, SIGCONT);
  Tell(*process, true);
  return true;
}

void DebugHold::Tell(const TrackedProcess& process, bool over) {
  pb::Event event;
  pb::ProcessHeld& held = *event.mutable_process_held();
  held.set_over(over);
  held.mutable_ending()->mutable_process()->set_pid(process.pid);
  if (!over) {
    *held.mutable_ending() = *process.prepared;
    held.set_program(ValidText(ReadLink(process.pid, "exe")));
  }
  agent_link_.Record(std::move(event));
}

}  // namespace rankwatch
