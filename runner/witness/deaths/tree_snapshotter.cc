#include "runner/witness/deaths/tree_snapshotter.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "runner/stack/frames.h"
#include "runner/witness/model/cleanup_helpers.h"
#include "runner/witness/snapshot/hang_facts.h"
#include "runner/witness/snapshot/poll_probe.h"
#include "runner/witness/snapshot/python_probe.h"

namespace rankwatch {
namespace {

constexpr int kMostSnapshots = 256;

Nanos TestStartOf(const TrackedProcess& process, const AgentLink& clock) {
  const std::shared_ptr<Session> session = process.EnclosingSession();
  return session && session->in_test ? clock.Now() - (MonotonicNow() - session->test_started) : 0;
}

}  // namespace

void TreeSnapshotter::Look(pb::Look::Reason reason, const TrackedProcess& speaker, Nanos deadline) {
  pb::Event event;
  event.set_time_ns(parts_.agent_link.Now());
  pb::Look& look = *event.mutable_look();
  look.set_reason(reason);
  const bool quick = reason == pb::Look::STUCK_CHECK;
  const bool last = reason == pb::Look::BEFORE_TEARDOWN;
  if (!quick) look.set_last_output(parts_.tail.Of(speaker));
  if (!quick) look.set_quiet_s(parts_.quiet_s());
  WaitReader waits(parts_.tree);
  int living = 0;
  for (const ProcessRef& process : parts_.tree.All()) {
    if (process->examined || process->plumbing || ++living > kMostSnapshots) continue;
    const ProcessSnapshotter::Wish wish{.only_thread = quick ? process->pid : 0,
                                        .python = !quick,
                                        .watch_return = quick,
                                        .keep_stopped = last};
    pb::Process& snapshot = *look.add_processes();
    if (MonotonicNow() > deadline) {
      snapshot = parts_.snapshotter.Sketch(*process);
      snapshot.add_missing("there was no time to take its stacks");
      continue;
    }
    snapshot = parts_.snapshotter.Snapshot(*process, wish, waits);
    parts_.agent_link.Transmit();
    if (last && deadline == INT64_MAX && LacksPythonStacks(snapshot))
      without_python_stacks_.push_back(process);
    if (quick) continue;
    AddHangFacts(*process, TestStartOf(*process, parts_.agent_link), event.time_ns(), snapshot);
    if (process.get() != &speaker)
      snapshot.set_last_output(process->sessions.empty() ? parts_.tail.OnlyOf(*process)
                                                         : parts_.tail.Of(*process));
    if (auto fault = inspector_.UnfinishedFault(*process)) {
      *look.add_unfinished_faults() = *std::move(fault);
    }
  }
  // A process that faulthandler or a debugger is yet to look at must stay where it is.
  if (last && without_python_stacks_.empty() && !parts_.spec.debug())
    ProbeWaits(look, waits, deadline);
  if (living > kMostSnapshots) {
    const std::string cut =
        fmt::format("only {} of the worker's {} processes were examined", kMostSnapshots, living);
    for (pb::Process& snapshot : *look.mutable_processes()) snapshot.add_missing(cut);
  }
  parts_.agent_link.Record(std::move(event));
}

void TreeSnapshotter::ProbeWaits(pb::Look& look, WaitReader& waits, Nanos deadline) {
  deadline = std::min(deadline, MonotonicNow() + kSecond);
  for (pb::Process& snapshot : *look.mutable_processes()) {
    const ProcessRef process = parts_.tree.Find(snapshot.pid());
    if (!process || !process->traced || process->stop_signal != 0 || IsCleanupHelper(process->pid))
      continue;
    for (int index = 0, count = snapshot.threads_size(); index < count && MonotonicNow() < deadline;
         ++index) {
      pb::Thread& thread = *snapshot.mutable_threads(index);
      if (ProbePython(snapshot, index, parts_.tracer)) continue;
      if (index > 0 && thread.python_stack().empty()) continue;
      if (const auto polled = ProbePolling(process->pid, thread, parts_.tracer, waits))
        *thread.mutable_wait() = *polled;
    }
  }
}

std::vector<ProcessRef> TreeSnapshotter::StopForPythonDumps() {
  constexpr size_t kMostDumps = 32;
  std::vector<ProcessRef> wanted = std::exchange(without_python_stacks_, {});
  std::erase_if(wanted, [](const ProcessRef& process) {
    return !ReadStatus(process->pid).value_or(ProcStatus{}).Catches(SIGABRT) ||
           IsCleanupHelper(process->pid);
  });
  if (wanted.empty()) return wanted;
  wanted.resize(std::min(wanted.size(), kMostDumps));
  for (const ProcessRef& process : parts_.tree.All()) {
    if (!IsCleanupHelper(process->pid)) kill(process->pid, SIGSTOP);
  }
  return wanted;
}

void TreeSnapshotter::AskForPythonDump(const TrackedProcess& process) {
  const rlimit no_core{};
  prlimit(process.pid, RLIMIT_CORE, &no_core, nullptr);
  tgkill(process.pid, process.pid, SIGABRT);
  kill(process.pid, SIGCONT);
}

void TreeSnapshotter::RecordPythonDump(const TrackedProcess& process) {
  std::optional<FaulthandlerDump> dump = parts_.tail.FindDump(process.pid);
  if (!dump) return spdlog::warn("faulthandler gave no Python stacks of pid {}", process.pid);
  if (dump->current) dump->threads[*dump->current].set_tid(process.pid);
  pb::Event event;
  event.mutable_python_dump()->set_pid(process.pid);
  event.mutable_python_dump()->mutable_threads()->Add(dump->threads.begin(), dump->threads.end());
  parts_.agent_link.Record(std::move(event));
}

void TreeSnapshotter::RecordLeaks(bool left_running) {
  pb::Event event;
  pb::Leak& leak = *event.mutable_leak();
  leak.set_left_running(left_running);
  for (const ProcessRef& process : parts_.tree.All()) {
    if (process->examined || leak.processes_size() == kMostSnapshots ||
        IsCleanupHelper(process->pid))
      continue;
    *leak.add_processes() = parts_.snapshotter.Sketch(*process);
    *leak.mutable_processes()->rbegin()->mutable_whereabouts() = process->born_in;
  }
  if (!leak.processes().empty()) parts_.agent_link.Record(std::move(event));
}

}  // namespace rankwatch
