#include "runner/witness/trace/call_note.h"

#include <fmt/format.h>
#include <sys/syscall.h>

#include <algorithm>
#include <string_view>

#include "runner/os/fd.h"

namespace rankwatch {
namespace {

std::uint64_t CountOfThread(pid_t tid, std::string_view file, std::string_view key) {
  const auto text = ReadFile(ProcPath(tid, fmt::format("task/{}/{}", tid, file)));
  return KeyedNumber(text.value_or(""), key).value_or(0);
}

// A stop counts as one.
std::uint64_t SleepsOf(pid_t tid) {
  return CountOfThread(tid, "status", "voluntary_ctxt_switches:");
}

std::uint64_t WritesOf(pid_t tid) { return CountOfThread(tid, "io", "syscw:"); }

}  // namespace

std::optional<CallNote> CallNote::Take(pid_t tid) {
  CallNote note;
  // The counts come first, so that they can only be too low.
  note.sleeps_ = SleepsOf(tid);
  const std::uint64_t writes = WritesOf(tid);
  note.call_ = ReadBlockedCall(tid).value_or(BlockedCall{});
  if (note.call_.number < 0) return std::nullopt;
  // A large write sleeps many times, as its reader makes room.
  if (note.call_.number == SYS_write && ReadStat(tid).value_or(ProcStat{.state = 't'}).state != 't')
    note.writes_ = writes;
  return note;
}

std::optional<std::uint64_t> CallNote::FirstArgumentOf(pid_t tid, const Registers& registers,
                                                       const SystemCall& call) const {
  const bool alike =
      call.number == call_.number && registers.StackPointer() == call_.stack_pointer &&
      registers.ProgramCounter() == call_.program_counter &&
      std::equal(call.arguments.begin() + 1, call.arguments.end(), call_.arguments.begin() + 1);
  const bool is_next = SleepsOf(tid) == sleeps_ + 1 || (writes_ && WritesOf(tid) == *writes_ + 1);
  if (!alike || !is_next) return std::nullopt;
  return call_.arguments[0];
}

}  // namespace rankwatch
