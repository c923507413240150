#include "runner/witness/trace/tracer.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "runner/os/proc.h"

namespace rankwatch {
namespace {

constexpr int kSyscallStop = SIGTRAP | 0x80;

int EventMessage(pid_t tid) {
  std::uint64_t message = 0;
  ptrace(PTRACE_GETEVENTMSG, tid, nullptr, &message);
  return static_cast<int>(message);
}

}  // namespace

bool OnlyAncestorsMayRead() {
  return ReadFile("/proc/sys/kernel/yama/ptrace_scope").value_or("").starts_with('1');
}

bool Tracer::Seize(pid_t tid) {
  constexpr int kOptions = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                           PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL |
                           PTRACE_O_TRACESYSGOOD;
  return ptrace(PTRACE_SEIZE, tid, nullptr, kOptions) == 0;
}

void Tracer::Follow(const ProcessRef& process, pid_t tid) {
  threads_[tid] =
      Thread{.process = process,
             .newborn = !process->traced && !process->first && !released_.contains(process)};
  process->traced = true;
}

void Tracer::HandleWaits() {
  constexpr int kMostAtOnce = 256;
  more_waiting_ = true;
  for (int handled = 0; handled < kMostAtOnce && more_waiting_; ++handled) {
    if (!deferred_.empty()) {
      const auto [tid, status] = deferred_.front();
      deferred_.pop_front();
      Handle(tid, status);
      continue;
    }
    int word = 0;
    const pid_t tid = TakeWait(word);
    childless_ = tid < 0;
    more_waiting_ = tid > 0;
    if (tid > 0) Handle(tid, WaitStatus(word));
  }
}

std::vector<pid_t> Tracer::Hold(const TrackedProcess& process, pid_t only) {
  std::vector<pid_t> held;
  std::vector<pid_t> awaited;
  for (auto& [tid, thread] : threads_) {
    if (thread.process.get() != &process || thread.exiting || (only && tid != only)) continue;
    if (!thread.stopped) thread.repair.BeforeInterruption(tid);
    if (thread.stopped) {
      held.push_back(tid);
    } else if (ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) == 0) {
      thread.interrupted = true;
      awaited.push_back(tid);
    }
  }
  // A thread that is merely waiting for a processor is worth waiting for.
  const Nanos start = MonotonicNow();
  const auto settled = [&](pid_t tid) {
    int word = 0;
    const pid_t got = waitpid(tid, &word, __WALL | WNOHANG);
    if (got == 0) {
      const Nanos waited = MonotonicNow() - start;
      return waited > 200 * kMillisecond &&
             (waited > 5 * kSecond || ReadStat(tid).value_or(ProcStat{}).state != 'R');
    }
    if (got > 0) deferred_.emplace_back(tid, WaitStatus(word));
    if (got > 0 && WaitStatus(word).Stopped()) {
      threads_.at(tid).stopped = true;
      held.push_back(tid);
    }
    return true;
  };
  for (std::erase_if(awaited, settled); !awaited.empty(); std::erase_if(awaited, settled)) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  std::ranges::sort(held);
  return held;
}

ProcessRef Tracer::ProcessOf(pid_t tid) const {
  const auto found = threads_.find(tid);
  return found == threads_.end() ? nullptr : found->second.process;
}

bool Tracer::Follows(pid_t tid) const {
  const auto found = threads_.find(tid);
  return found != threads_.end() && !found->second.exiting;
}

void Tracer::Release(const ProcessRef& process, pid_t tracer) {
  released_[process] = tracer;
  releasing_.insert(process->pid);
  // Resume lets each held thread go. One may have started another meanwhile.
  while (!Hold(*process).empty()) {
    while (!deferred_.empty()) HandleWaits();
  }
  releasing_.erase(process->pid);
  process->traced = false;
}

void Tracer::Reclaim() {
  std::erase_if(released_, [&](const auto& entry) {
    const auto& [process, tracer] = entry;
    return tree_.Find(process->pid) != process || (kill(tracer, 0) != 0 && SeizeAgain(process));
  });
}

bool Tracer::TakeBack(const ProcessRef& process) {
  return SeizeAgain(process) && released_.erase(process) > 0;
}

bool Tracer::SeizeAgain(const ProcessRef& process) {
  if (!Seize(process->pid)) return false;
  Follow(process, process->pid);
  process->handle.reset();
  for (const pid_t tid : NumberedEntries(ProcPath(process->pid, "task"))) {
    if (!threads_.contains(tid) && Seize(tid)) Follow(process, tid);
  }
  return true;
}

Tracer::SameCall Tracer::WatchReturn(pid_t tid, std::uint64_t address) {
  ReturnWatch& watch = watches_[tid];
  if (watch.address != address) {
    watch = {address, MonotonicNow(), Follows(tid) && SetHardwareBreakpoint(tid, address)};
  }
  if (address == 0) return {};
  return {ToSeconds(MonotonicNow() - watch.since), watch.armed};
}

pid_t Tracer::TakeWait(int& word) {
  constexpr int kAny = __WALL | WNOHANG | WUNTRACED;
  if (!kProcessor.forgets_calls) return waitpid(-1, &word, kAny);
  siginfo_t next{};
  if (waitid(P_ALL, 0, &next, kAny | WEXITED | WNOWAIT) != 0) return -1;
  if (next.si_pid == 0) return 0;
  // The thread that forked a process gets its SIGCHLD when the tracer reaps it.
  const ProcessRef process = next.si_code == CLD_TRAPPED ? nullptr : tree_.Find(next.si_pid);
  if (process && Follows(process->parent_tid))
    threads_.at(process->parent_tid).repair.BeforeInterruption(process->parent_tid);
  return waitpid(next.si_pid, &word, kAny);
}

void Tracer::Handle(pid_t tid, WaitStatus status) {
  if (!status.Stopped()) return HandleEnd(tid, status);
  if (!threads_.contains(tid) && status.PtraceEvent() != 0) AdoptEarly(tid);
  const auto found = threads_.find(tid);
  if (found == threads_.end()) {  // A child that is not traced has been stopped.
    if (const ProcessRef process = tree_.Find(tid)) {
      process->stop_signal = status.StopSignal();
      observer_.OnJobStop(*process);
    }
    return;
  }
  Thread& thread = found->second;
  thread.stopped = true;
  if (status.PtraceEvent() != PTRACE_EVENT_STOP) thread.newborn = false;
  if (status.PtraceEvent() != 0) return HandleEvent(tid, thread, status);
  if (status.StopSignal() == kSyscallStop) return HandleSyscallStop(tid, thread);
  Resume(tid, HandleSignal(tid, thread));
}

void Tracer::HandleSyscallStop(pid_t tid, Thread& thread) {
  thread.repair.AtSyscallStop(tid);
  // This stop has taken the place of the one that Hold asked for, at which the call is repaired.
  if (thread.interrupted && !thread.repair.Active())
    ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
  Continue(tid, thread, 0);
}

void Tracer::HandleEnd(pid_t tid, WaitStatus status) {
  if (Follows(tid)) tree_.NoteThreadEnd(tid);
  threads_.erase(tid);
  watches_.erase(tid);
  if (const ProcessRef process = tree_.Find(tid)) {
    observer_.OnReaped(*process, status);
    tree_.Remove(tid);
  }
}

void Tracer::HandleEvent(pid_t tid, Thread& thread, WaitStatus status) {
  TrackedProcess& process = *thread.process;
  switch (status.PtraceEvent()) {
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
      AdoptChild(thread, tid, EventMessage(tid), status.PtraceEvent() == PTRACE_EVENT_CLONE);
      break;
    case PTRACE_EVENT_EXEC:
      // A thread that executes takes over the leader's id.
      if (const pid_t former = EventMessage(tid); former != tid) threads_.erase(former);
      thread.exiting = false;
      thread.repair = {};
      process.received.clear();
      observer_.OnExec(process);
      break;
    case PTRACE_EVENT_EXIT:
      observer_.OnExitStop(process, tid, WaitStatus(EventMessage(tid)));
      tree_.NoteThreadEnd(tid);
      thread.exiting = true;
      break;
    default:
      if (status.StopSignal() != SIGTRAP && !releasing_.contains(process.pid)) {
        // The thread stays stopped as it would untraced, until SIGCONT.
        thread.stopped = false;
        ptrace(PTRACE_LISTEN, tid, nullptr, nullptr);
        if (std::exchange(process.stop_signal, status.StopSignal()) == 0)
          observer_.OnJobStop(process);
        return;
      }
      process.stop_signal = 0;
      thread.interrupted = false;
      thread.repair.AtInterruption(tid, 0);
      if (std::exchange(thread.newborn, false) && names_tracer_)
        thread.repair.NameTracer(tid, getpid());
  }
  Resume(tid, 0);
}

int Tracer::HandleSignal(pid_t tid, Thread& thread) {
  siginfo_t info{};
  if (ptrace(PTRACE_GETSIGINFO, tid, nullptr, &info) != 0) return 0;
  if (info.si_signo == SIGTRAP && info.si_code == TRAP_HWBKPT && watches_.contains(tid)) {
    WatchReturn(tid, 0);
    return 0;
  }
  if (!thread.repair.AtInterruption(tid, info.si_signo)) return info.si_signo;
  return observer_.OnSignal(*thread.process, tid, info);
}

void Tracer::AdoptChild(const Thread& parent, pid_t parent_tid, pid_t child, bool maybe_thread) {
  if (early_.erase(child) == 0 && child != 0) {
    const bool is_thread = maybe_thread && tgkill(parent.process->pid, child, 0) == 0;
    if (!is_thread) observer_.OnFork();
    ProcessRef process = is_thread ? parent.process : tree_.Find(child);
    Follow(process ? process : tree_.Add(child, parent.process), child);
  }
  if (const ProcessRef process = tree_.Find(child)) process->parent_tid = parent_tid;
}

void Tracer::AdoptEarly(pid_t tid) {
  const ProcStatus status = ReadStatus(tid).value_or(ProcStatus{.process = tid});
  ProcessRef process = tree_.Find(status.process);
  if (!process) {
    observer_.OnFork();
    process = tree_.Add(status.process, tree_.Find(status.parent));
  }
  Follow(process, tid);
  early_.insert(tid);
}

void Tracer::Continue(pid_t tid, Thread& thread, int signal) {
  thread.stopped = false;
  ptrace(thread.repair.Active() ? PTRACE_SYSCALL : PTRACE_CONT, tid, nullptr, signal);
}

void Tracer::Resume(pid_t tid, int signal) {
  Thread& thread = threads_.at(tid);
  if (!releasing_.contains(thread.process->pid)) return Continue(tid, thread, signal);
  thread.repair.LetGo(tid);
  if (watches_.contains(tid)) WatchReturn(tid, 0);
  ptrace(PTRACE_DETACH, tid, nullptr, signal);
  threads_.erase(tid);
}

}  // namespace rankwatch
