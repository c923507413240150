#include "runner/witness/snapshot/scanner.h"

#include <unistd.h>

#include <algorithm>

namespace rankwatch {

bool Scanner::Needed() const {
  return std::ranges::any_of(tree_.All(),
                             [](const ProcessRef& process) { return !process->traced; });
}

void Scanner::Scan() {
  std::set<pid_t> strangers;
  for (const pid_t pid : NumberedEntries("/proc")) {
    if (strangers_.contains(pid) || !Adopt(pid)) strangers.insert(pid);
  }
  strangers_ = std::move(strangers);
  for (const ProcessRef& process : tree_.All()) {
    if (!process->traced) Remember(*process);
  }
}

ProcessRef Scanner::Adopt(pid_t pid) {
  if (ProcessRef known = tree_.Find(pid)) return known;
  const std::optional<ProcStat> stat = ReadStat(pid);
  if (!stat || stat->state == 'Z' || stat->parent == 0) return nullptr;
  const ProcessRef parent = stat->parent == getpid() ? tree_.First() : Adopt(stat->parent);
  if (!parent) return nullptr;
  ProcessRef process = tree_.Add(pid, parent);
  Remember(*process);
  return process;
}

std::vector<Scanner::End> Scanner::Ended() const {
  std::vector<End> ended;
  for (const ProcessRef& process : tree_.All()) {
    if (process->traced || process->first || (process->handle && !process->handle->HasEnded()))
      continue;
    const ProcStat stat = ReadStat(process->pid).value_or(ProcStat{.state = 'Z'});
    if (!process->handle && stat.state != 'Z') continue;
    const std::optional<WaitStatus> status =
        process->handle ? process->handle->Status() : std::nullopt;
    // The tracer will reap an orphan, and have its status then.
    if (status || stat.parent != getpid()) ended.push_back({process, status});
  }
  return ended;
}

std::vector<int> Scanner::Descriptors() const {
  std::vector<int> descriptors;
  for (const ProcessRef& process : tree_.All()) {
    if (process->handle && !process->first) descriptors.push_back(process->handle->Descriptor());
  }
  return descriptors;
}

void Scanner::Remember(TrackedProcess& process) const {
  // In this order, a process whose status can be had was sketched before its parent went on.
  process.last_seen = snapshotter_.Sketch(process);
  if (!process.handle) process.handle = ProcessHandle::Open(process.pid);
  // Finding a cgroup reads the mount table, so that is done again only after a move.
  std::string membership = ReadFile(ProcPath(process.pid, "cgroup")).value_or("");
  if (process.cgroup && membership == process.membership) return;
  if (auto cgroup = MemoryCgroup::OfProcess(process.pid);
      cgroup && ReadLink(process.pid, "exe") != "") {
    process.cgroup = std::move(cgroup);
    process.membership = std::move(membership);
  }
}

}  // namespace rankwatch
