#include "runner/witness/sources/python/sequels.h"

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "runner/os/proc.h"
#include "runner/witness/arch/registers.h"

namespace rankwatch {

namespace {

// As in subprocess.run, which reads its pipes or waits, and in Process.join.
bool IsAwaited(const TrackedProcess& process, const BlockedCall& call) {
  const std::int64_t number = CommonFormOf(call.number);
  if (number == SYS_wait4) return static_cast<pid_t>(call.arguments[0]) == process.pid;
  const bool has_own_pipe =
      std::ranges::any_of(std::array{"fd/1", "fd/2"}, [&](const char* stream) {
        const std::string target = ReadLink(process.pid, stream);
        return target.starts_with("pipe:") && target != ReadLink(process.parent_tid, stream);
      });
  return has_own_pipe && (number == SYS_read || number == SYS_ppoll);
}

// The first argument that is no option: a script, a module, or the text after -c.
std::string ScriptOf(pid_t pid) {
  const std::vector<std::string> words = ReadWords(pid, "cmdline");
  for (const std::string& word : words | std::views::drop(1)) {
    if (!word.starts_with('-')) return word;
  }
  return "";
}

}  // namespace

void Sequels::NoteEnd(const TrackedProcess& process) {
  constexpr size_t kMostEnded = 64;
  const ProcessRef known = tree_.Find(process.pid);
  if (!known || std::ranges::count(ended_, known, &Ended::process) > 0) return;
  if (ended_.size() == kMostEnded) ended_.erase(ended_.begin());
  Ended& ended = ended_.emplace_back(known, agent_link_.Now());
  ended.sequel.set_pid(process.pid);
  ended.script = ScriptOf(process.pid);
  const BlockedCall call = ReadBlockedCall(process.parent_tid).value_or(BlockedCall{});
  ended.sequel.set_awaited(IsAwaited(process, call));
  ended.parent_slept =
      call.number == SYS_clock_nanosleep || CommonFormOf(call.number) == SYS_pselect6;
}

void Sequels::NoteRunning(const TrackedProcess& process) {
  // A parent that starts several workers in a row may reap one that has failed at once.
  constexpr Nanos kLongestRow = 50 * kMillisecond;
  const auto is_replaced = [&](const Ended& ended) {
    const bool knew = ended.sequel.awaited() || ended.parent_slept;
    if (process.started <= ended.time + (knew ? 0 : kLongestRow)) return false;
    // A shell may stand between them.
    const TrackedProcess* starter = &process;
    while (starter->parent && starter->started > ended.time) starter = starter->parent.get();
    // Another script may be the client of the server that has died.
    return starter == ended.process->parent.get() && !ReadStat(ended.process->pid) &&
           (ended.sequel.awaited() || ScriptOf(process.pid) == ended.script);
  };
  // A poller starts curl, which is no new beginning.
  if (std::ranges::none_of(ended_, is_replaced) || !process.IsPython()) return;
  for (Ended& ended : ended_) {
    if (!is_replaced(ended)) continue;
    ended.sequel.set_reaped(true);
    ended.sequel.set_replaced(true);
    Record(ended.sequel, process.started);
  }
  std::erase_if(ended_, [](const Ended& ended) { return ended.sequel.replaced(); });
}

void Sequels::CatchUp() {
  if (ended_.empty()) return;
  for (const ProcessRef& process : tree_.All()) NoteRunning(*process);
  for (Ended& ended : ended_) {
    if (ended.sequel.reaped() || ReadStat(ended.process->pid)) continue;
    ended.sequel.set_reaped(true);
    Record(ended.sequel, agent_link_.Now());
  }
}

void Sequels::Record(const pb::Sequel& sequel, Nanos time) {
  pb::Event event;
  event.set_time_ns(time);
  *event.mutable_sequel() = sequel;
  agent_link_.Record(std::move(event));
}

}  // namespace rankwatch
