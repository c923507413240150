#include "runner/witness/trace/tracer.h"

#include <spdlog/spdlog.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <thread>

#include "runner/os/proc.h"

namespace rankwatch {
namespace {

// For a thread in its exit stop.
bool EndsOnlyItsThread(pid_t tid, const TrackedProcess& process) {
  const std::optional<Registers> registers =
      tid == process.pid ? std::nullopt : Registers::OfThread(tid);
  return registers && registers->Call().number == SYS_exit;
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
  threads_[tid] = Thread{.process = process,
                         .stopped = HasStopWaiting(tid),
                         .newborn = !process->traced && !process->first};
  process->traced = true;
}

bool Tracer::Collect() {
  constexpr size_t kMostAtOnce = 256;
  more_waiting_ = true;
  for (size_t taken = 0; taken < kMostAtOnce && more_waiting_ && ended_ == 0; ++taken) {
    const std::optional<Wait> next = Peek();
    more_waiting_ = next.has_value();
    if (next && !next->second.Stopped() && tree_.Find(next->first)) {
      ended_ = next->first;
    } else if (next) {
      TakeWait(next->first);
    }
  }
  collected_ = waiting_.size();
  return ended_ != 0 || !std::ranges::all_of(waiting_, std::bind_front(&Tracer::IsRoutine, this));
}

void Tracer::Dispatch(Observer& observer) {
  for (; collected_ > 0; --collected_) {
    const auto [tid, status] = waiting_.front();
    waiting_.pop_front();
    Handle(tid, status, observer);
  }
  if (ended_ != 0) Reap(std::exchange(ended_, 0), observer);
  // Resume lets each held thread go. One may have started another meanwhile.
  std::erase_if(releasing_, [&](const ProcessRef& process) {
    process->traced = !Hold(*process).empty();
    return !process->traced;
  });
}

void Tracer::PassRoutineStops(Observer& observer) {
  constexpr int kMostAtOnce = 256;
  for (int passed = 0; passed < kMostAtOnce && !HasWork() && ended_ == 0; ++passed) {
    const std::optional<Wait> next = Peek();
    if (!next || !IsRoutine(*next)) return;
    const auto [tid, status] = *next;
    const int event = status.Stopped() ? status.PtraceEvent() : 0;
    // To resume a thread clears its stop, so a thread's three stops need no waitpid.
    if (event == PTRACE_EVENT_EXIT) {
      tree_.NoteThreadEnd(tid);
      threads_.at(tid).exiting = true;
      Resume(tid, 0);
    } else if (event == PTRACE_EVENT_CLONE ||
               (event == PTRACE_EVENT_STOP && status.StopSignal() == SIGTRAP)) {
      Handle(tid, status, observer);
    } else if (TakeWait(tid) && !waiting_.empty() && IsRoutine(waiting_.front())) {
      collected_ = 1;
      Dispatch(observer);
    }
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
    if (TakeWait(tid)) {
      if (threads_.at(tid).stopped) held.push_back(tid);
      return true;
    }
    const Nanos waited = MonotonicNow() - start;
    return waited > 200 * kMillisecond &&
           (waited > 5 * kSecond || ReadStat(tid).value_or(ProcStat{}).state != 'R');
  };
  for (std::erase_if(awaited, settled); !awaited.empty(); std::erase_if(awaited, settled)) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  std::ranges::sort(held);
  return held;
}

int Tracer::Advance(pid_t tid) {
  const auto stop = std::ranges::find(waiting_, tid, &Wait::first);
  if (stop == waiting_.end() || !Follows(tid) || !stop->second.Stopped() ||
      (stop->second.PtraceEvent() != 0 && stop->second.PtraceEvent() != PTRACE_EVENT_STOP))
    return 0;
  waiting_.erase(stop);
  Thread& thread = threads_.at(tid);
  thread.stopped = thread.interrupted = false;
  thread.repair = {};
  const pid_t pid = thread.process->pid;
  const double cpu_s = CpuSeconds(pid).value_or(0);
  const Nanos start = MonotonicNow();
  ptrace(PTRACE_SYSCALL, tid, nullptr, 0);
  while (!TakeWait(tid)) {
    constexpr double kMostCpuS = 0.1;
    const Nanos waited = MonotonicNow() - start;
    if (waited > 50 * kMillisecond &&
        (waited > 2 * kSecond || CpuSeconds(pid).value_or(0) > cpu_s + kMostCpuS ||
         ReadStat(tid).value_or(ProcStat{}).state == 'S')) {
      Hold(*thread.process, tid);
      return 0;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(10));
  }
  if (!thread.stopped || waiting_.back().second.PtraceEvent() != 0) return 0;
  const int signal = waiting_.back().second.StopSignal();
  return signal == SIGCHLD ? Advance(tid) : signal;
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
  spdlog::info("pid {} is released, for pid {} to trace", process->pid, tracer);
  released_[process] = tracer;
  releasing_.insert(process);
  Hold(*process);
}

void Tracer::Reclaim() {
  std::erase_if(released_, [&](const auto& entry) {
    const auto& [process, tracer] = entry;
    if (IsReleasing(process)) return false;
    return tree_.Find(process->pid) != process || (kill(tracer, 0) != 0 && SeizeAgain(process));
  });
}

bool Tracer::TakeBack(const ProcessRef& process) {
  return SeizeAgain(process) && released_.erase(process) > 0;
}

void Tracer::SeizeUnclaimed(pid_t tid) {
  const std::optional<ProcStatus> status = ReadStatus(tid);
  if (!status || status->tracer != 0) return;
  ProcessRef process = tree_.Find(status->process);
  const ProcessRef parent = tree_.Find(status->parent);
  if (!process && parent) process = tree_.Add(status->process, parent);
  if (process && !process->traced && !released_.contains(process)) SeizeAgain(process);
}

bool Tracer::SeizeAgain(const ProcessRef& process) {
  if (!Seize(process->pid)) return false;
  process->traced = true;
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

bool Tracer::TakeWait(pid_t tid) {
  int word = 0;
  const pid_t got = waitpid(tid, &word, __WALL | WNOHANG | WUNTRACED);
  if (got <= 0) return got < 0;
  const WaitStatus status(word);
  const auto thread = threads_.find(tid);
  if (status.Stopped() && thread != threads_.end()) thread->second.stopped = true;
  waiting_.emplace_back(tid, status);
  return true;
}

std::optional<Tracer::Wait> Tracer::Peek() {
  siginfo_t next{};
  childless_ = waitid(P_ALL, 0, &next, __WALL | WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0;
  if (next.si_pid == 0) return std::nullopt;
  const bool is_stop = next.si_code == CLD_TRAPPED || next.si_code == CLD_STOPPED;
  return Wait(next.si_pid, WaitStatus(is_stop ? W_STOPCODE(next.si_status) : 0));
}

bool Tracer::HasStopWaiting(pid_t tid) const {
  return std::ranges::any_of(
      waiting_, [&](const Wait& wait) { return wait.first == tid && wait.second.Stopped(); });
}

bool Tracer::IsRoutine(const Wait& wait) const {
  const auto& [tid, status] = wait;
  if (!threads_.contains(tid)) return false;
  if (!status.Stopped()) return !tree_.Find(tid);
  const int event = status.PtraceEvent();
  if (event == PTRACE_EVENT_EXIT) return EndsOnlyItsThread(tid, *threads_.at(tid).process);
  // A clone is a new thread, short of the rare process that its parent gets no SIGCHLD for.
  if (event != 0) return event != PTRACE_EVENT_FORK && event != PTRACE_EVENT_VFORK;
  return status.StopSignal() == SIGCHLD || status.StopSignal() == kSyscallStop;
}

void Tracer::Reap(pid_t pid, Observer& observer) {
  // The thread that forked a process gets its SIGCHLD when the tracer reaps it.
  const ProcessRef process = kProcessor.forgets_calls ? tree_.Find(pid) : nullptr;
  if (process && Follows(process->parent_tid))
    threads_.at(process->parent_tid).repair.BeforeInterruption(process->parent_tid);
  int word = 0;
  if (waitpid(pid, &word, __WALL | WNOHANG) > 0) HandleEnd(pid, WaitStatus(word), observer);
}

// A kill may take a thread from the stop that was collected, at any moment. Its siginfo and its
// event's message are then those of its exit, and to resume it would carry it through that unseen.
// So both are read once, and the siginfo last.
std::optional<Tracer::Stop> Tracer::ReadStop(pid_t tid, WaitStatus status) {
  std::uint64_t message = 0;
  if (status.PtraceEvent() != 0 && status.PtraceEvent() != PTRACE_EVENT_STOP)
    ptrace(PTRACE_GETEVENTMSG, tid, nullptr, &message);
  Stop stop{status, static_cast<int>(message)};
  if (status.PtraceEvent() == PTRACE_EVENT_EXIT) return stop;
  const bool has_left =
      ptrace(PTRACE_GETSIGINFO, tid, nullptr, &stop.info) != 0 ||
      (stop.info.si_signo == SIGTRAP && stop.info.si_code == (SIGTRAP | (PTRACE_EVENT_EXIT << 8)));
  return has_left ? std::nullopt : std::optional(stop);
}

void Tracer::Handle(pid_t tid, WaitStatus status, Observer& observer) {
  if (!status.Stopped()) return HandleEnd(tid, status, observer);
  if (!threads_.contains(tid) && status.PtraceEvent() != 0) AdoptEarly(tid);
  const auto found = threads_.find(tid);
  if (found == threads_.end()) {  // A child that is not traced has been stopped.
    if (const ProcessRef process = tree_.Find(tid)) {
      process->stop_signal = status.StopSignal();
      observer.OnJobStop(*process);
    }
    return;
  }
  Thread& thread = found->second;
  const std::optional<Stop> stop = ReadStop(tid, status);
  if (!stop) {
    thread.stopped = HasStopWaiting(tid);
    return;
  }
  thread.stopped = true;
  if (status.PtraceEvent() != PTRACE_EVENT_STOP) thread.newborn = false;
  if (status.PtraceEvent() != 0) return HandleEvent(tid, thread, *stop, observer);
  if (status.StopSignal() == kSyscallStop) return HandleSyscallStop(tid, thread);
  Resume(tid, HandleSignal(tid, thread, stop->info, observer));
}

void Tracer::HandleSyscallStop(pid_t tid, Thread& thread) {
  thread.repair.AtSyscallStop(tid);
  // This stop has taken the place of the one that Hold asked for, at which the call is repaired.
  if (thread.interrupted && !thread.repair.Active())
    ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
  Continue(tid, thread, 0);
}

void Tracer::HandleEnd(pid_t tid, WaitStatus status, Observer& observer) {
  if (Follows(tid)) tree_.NoteThreadEnd(tid);
  threads_.erase(tid);
  watches_.erase(tid);
  if (const ProcessRef process = tree_.Find(tid)) {
    observer.OnReaped(*process, status);
    tree_.Remove(tid);
  }
}

void Tracer::HandleEvent(pid_t tid, Thread& thread, const Stop& stop, Observer& observer) {
  const WaitStatus status = stop.status;
  TrackedProcess& process = *thread.process;
  switch (status.PtraceEvent()) {
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
      AdoptChild(thread, tid, stop.message, status.PtraceEvent() == PTRACE_EVENT_CLONE);
      if (status.PtraceEvent() == PTRACE_EVENT_FORK) NoteFork(process, stop.message);
      break;
    case PTRACE_EVENT_EXEC:
      // A thread that executes takes over the leader's id.
      if (const pid_t former = stop.message; former != tid) threads_.erase(former);
      thread.exiting = false;
      thread.repair = {};
      process.threads_at_fork = 0;
      process.has_executed = true;
      process.received.clear();
      observer.OnExec(process);
      break;
    case PTRACE_EVENT_EXIT:
      observer.OnExitStop(process, tid, WaitStatus(stop.message));
      tree_.NoteThreadEnd(tid);
      thread.exiting = true;
      break;
    default:
      if (status.StopSignal() != SIGTRAP && !IsReleasing(thread.process)) {
        // The thread stays stopped as it would untraced, until SIGCONT.
        thread.stopped = false;
        ptrace(PTRACE_LISTEN, tid, nullptr, nullptr);
        if (std::exchange(process.stop_signal, status.StopSignal()) == 0)
          observer.OnJobStop(process);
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

int Tracer::HandleSignal(pid_t tid, Thread& thread, const siginfo_t& info, Observer& observer) {
  if (info.si_signo == SIGTRAP && info.si_code == TRAP_HWBKPT && watches_.contains(tid)) {
    WatchReturn(tid, 0);
    return 0;
  }
  if (!thread.repair.AtInterruption(tid, info.si_signo)) return info.si_signo;
  return observer.OnSignal(*thread.process, tid, info);
}

void Tracer::AdoptChild(const Thread& parent, pid_t parent_tid, pid_t child, bool maybe_thread) {
  if (early_.erase(child) == 0 && child != 0) {
    const bool is_thread = maybe_thread && tgkill(parent.process->pid, child, 0) == 0;
    ProcessRef process = is_thread ? parent.process : tree_.Find(child);
    Follow(process ? process : tree_.Add(child, parent.process), child);
  }
  if (const ProcessRef process = tree_.Find(child)) process->parent_tid = parent_tid;
}

void Tracer::NoteFork(const TrackedProcess& parent, pid_t child) {
  const ProcessRef process = tree_.Find(child);
  if (!process || process->has_executed) return;
  const auto threads = std::ranges::count_if(threads_ | std::views::values, [&](const Thread& one) {
    return one.process.get() == &parent && !one.exiting;
  });
  process->threads_at_fork = std::max(parent.threads_at_fork, static_cast<int>(threads) - 1);
}

void Tracer::AdoptEarly(pid_t tid) {
  const ProcStatus status = ReadStatus(tid).value_or(ProcStatus{.process = tid});
  ProcessRef process = tree_.Find(status.process);
  if (!process) process = tree_.Add(status.process, tree_.Find(status.parent));
  Follow(process, tid);
  early_.insert(tid);
}

void Tracer::Continue(pid_t tid, Thread& thread, int signal) {
  thread.stopped = false;
  ptrace(thread.repair.Active() ? PTRACE_SYSCALL : PTRACE_CONT, tid, nullptr, signal);
}

void Tracer::Resume(pid_t tid, int signal) {
  Thread& thread = threads_.at(tid);
  if (!IsReleasing(thread.process)) return Continue(tid, thread, signal);
  thread.repair.LetGo(tid);
  if (watches_.contains(tid)) WatchReturn(tid, 0);
  ptrace(PTRACE_DETACH, tid, nullptr, signal);
  threads_.erase(tid);
}

}  // namespace rankwatch
