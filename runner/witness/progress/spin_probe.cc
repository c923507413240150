#include "runner/witness/progress/spin_probe.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ranges>
#include <utility>

#include "runner/os/proc.h"
#include "runner/stack/frames.h"
#include "runner/text/phrases.h"

namespace rankwatch {

namespace {

bool IsNap(const SystemCall& call) {
  return call.number == SYS_nanosleep || call.number == SYS_clock_nanosleep;
}

bool IsPoll(const SystemCall& call) {
  constexpr auto kPolls = std::to_array<std::int64_t>(
      {SYS_sched_yield, SYS_ppoll, SYS_pselect6, SYS_epoll_pwait, SYS_wait4, SYS_waitid});
  return call.number >= 0 && (std::ranges::count(kPolls, CommonFormOf(call.number)) > 0 ||
                              IsNap(call) || call.result == -EAGAIN);
}

bool WaitsForPeersOrGpu(const std::string& path) {
  Stack stack;
  stack.Add()->set_module(std::string(BaseName(path)));
  return CommunicationEntry(stack) || CudaEntry(stack);
}

}  // namespace

SpinProbe::Result SpinProbe::Examine(const TrackedProcess& process) {
  constexpr double kLeastBusyShare = 0.04;
  if (!process.traced) return Result::kComputes;
  std::vector<std::pair<pid_t, Rates>> busy;
  bool any_new = false;
  for (const pid_t tid : NumberedEntries(ProcPath(process.pid, "task"))) {
    const std::optional<Rates> rates = TakeRates(process.pid, tid);
    any_new = any_new || !rates;
    if (rates && rates->cpu >= kLeastBusyShare) busy.emplace_back(tid, *rates);
  }
  Result result = any_new || busy.empty() ? Result::kUnsure : Result::kSpins;
  for (const auto& [tid, rates] : busy) {
    result = std::min(result, ExamineThread(process, tid, rates));
    if (result == Result::kComputes) break;
  }
  return result;
}

std::optional<SpinProbe::Rates> SpinProbe::TakeRates(pid_t pid, pid_t tid) {
  const ProcStat stat = ReadThreadStat(pid, tid).value_or(ProcStat{});
  const Usage before = usages_[tid];
  Usage now{MonotonicNow(), stat.user_s + stat.system_s, stat.system_s, stat.faults, before.sleeps};
  if (now.cpu_s != before.cpu_s) {
    const std::string status = ReadFile(ProcPath(tid, "status")).value_or("");
    now.sleeps = KeyedNumber(status, "voluntary_ctxt_switches:").value_or(0);
  }
  usages_[tid] = now;
  if (before.time == 0) return std::nullopt;
  const double elapsed_s = ToSeconds(now.time - before.time);
  const double cpu_s = now.cpu_s - before.cpu_s;
  return Rates{.cpu = cpu_s / elapsed_s,
               .system_share = cpu_s > 0 ? (now.system_s - before.system_s) / cpu_s : 0,
               .faults = static_cast<double>(now.faults - before.faults) / elapsed_s,
               .sleeps = static_cast<double>(now.sleeps - before.sleeps) / elapsed_s};
}

SpinProbe::Result SpinProbe::ExamineThread(const TrackedProcess& process, pid_t tid,
                                           const Rates& rates) {
  constexpr double kMostFaults = 200;
  constexpr double kMostSleeps = 20;
  constexpr double kLeastShareOfQueue = 0.02;
  constexpr double kLeastShareOfPoll = 0.2;
  if (rates.faults > kMostFaults) return Result::kComputes;
  // Threads that hand each other work sleep often.
  const bool never_sleeps = rates.sleeps < kMostSleeps;
  const bool may_read_queue = never_sleeps && rates.system_share >= kLeastShareOfQueue;
  if (may_read_queue && ReadsQueue(process, tid)) return Result::kSpins;
  tracer_.Hold(process, tid);
  const std::optional<Registers> registers = Registers::OfThread(tid);
  if (!registers) return Result::kUnsure;
  if (const auto result = ExamineCall(process, tid, registers->ProgramCounter())) return *result;
  const SystemCall call = registers->InterruptedCall(tid);
  const bool lives_in_kernel = rates.system_share >= kLeastShareOfPoll;
  if (lives_in_kernel && (never_sleeps ? IsPoll(call) : IsNap(call))) return Result::kSpins;
  return may_read_queue || lives_in_kernel ? Result::kUnsure : Result::kComputes;
}

bool SpinProbe::ReadsQueue(const TrackedProcess& process, pid_t tid) const {
  if (!process.IsPython()) return false;
  for (const pb::Thread& thread : snapshotter_.PythonStacks(process.pid)) {
    // The id that Python remembers is stale after a fork.
    const bool is_it = thread.tid() == tid || (tid == process.pid && thread.name() == "MainThread");
    if (is_it && rankwatch::ReadsQueue(thread.python_stack())) return true;
  }
  return false;
}

// Empty for a thread that is in no call of communication or of CUDA.
std::optional<SpinProbe::Result> SpinProbe::ExamineCall(const TrackedProcess& process, pid_t tid,
                                                        std::uint64_t address) {
  static const LazyRE2 kQuestion = {
      R"(P?MPI_(Test\w*|Im?probe)|cu\w+Query\w*|p?ncclCommGetAsyncError)"};
  const std::vector<MapsLine> maps = ReadMaps(process.pid);
  const auto line =
      std::ranges::find_if(maps, [&](const MapsLine& one) { return one.Holds(address); });
  if (line == maps.end()) return std::nullopt;
  // Unwinding holds the thread for long, so it is spared where it is plainly at work.
  const bool in_runtime = BaseName(line->path).starts_with("libc.") || line->path == "[vdso]";
  if (in_runtime ? std::ranges::none_of(maps, WaitsForPeersOrGpu, &MapsLine::path)
                 : !WaitsForPeersOrGpu(line->path))
    return std::nullopt;
  const pb::Process snapshot = snapshotter_.Snapshot(
      process, {.only_thread = tid, .python = false, .watch_return = true, .watch_cuda = true});
  if (snapshot.threads().empty()) return std::nullopt;
  const pb::Thread& thread = snapshot.threads(0);
  std::optional<int> entry = CommunicationEntry(thread.native_stack());
  if (!entry) entry = CudaEntry(thread.native_stack());
  if (!entry) return std::nullopt;
  if (RE2::FullMatch(ShortName(thread.native_stack(*entry)), *kQuestion)) return Result::kSpins;
  if (!thread.same_call_proven()) return Result::kComputes;
  // A first sight of this call: the last one has returned, or nobody was looking.
  constexpr double kSeenBeforeS = 0.1;
  return thread.same_call_s() >= kSeenBeforeS ? Result::kSpins : Result::kNewCall;
}

}  // namespace rankwatch
