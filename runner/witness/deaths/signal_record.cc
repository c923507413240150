#include "runner/witness/deaths/signal_record.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "runner/os/process/launcher.h"
#include "runner/os/signals.h"
#include "runner/text/utf8.h"
#include "runner/witness/model/pid_namespace.h"
#include "runner/witness/snapshot/process_snapshotter.h"
#include "runner/witness/unwind/unwinder.h"

namespace rankwatch {
namespace {

bool IsFault(const siginfo_t& info) {
  const int signal = info.si_signo;
  return info.si_code > 0 && (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
                              signal == SIGFPE || signal == SIGTRAP);
}

void AddOrigin(pb::Signal& signal, TrackedProcess& process, siginfo_t info,
               const ProcessTree& tree) {
  if (info.si_code <= 0) info.si_pid = PidSeenBy(signal.tid(), info.si_pid, tree);
  signal.set_origin(OriginOf(info, process.pid));
  if (IsFault(info)) return signal.set_address(reinterpret_cast<std::uint64_t>(info.si_addr));
  const auto sent = process.sent.extract(info.si_signo);
  // A sender outside the receiver's pid namespace has no number in it.
  const bool unnamed = info.si_pid == 0 && info.si_code <= 0;
  const bool noted = sent && (unnamed || sent.mapped().sender.pid() == info.si_pid);
  if (noted) signal.set_origin(pb::Signal::PROCESS);
  if (signal.origin() == pb::Signal::KERNEL) return;
  pb::Sender& sender = *signal.mutable_sender();
  if (noted) {
    sender = sent.mapped().sender;
    return;
  }
  sender.set_pid(info.si_pid);
  sender.set_relation(RelationOf(info.si_pid, process, tree));
  ReadCommand(info.si_pid, *sender.mutable_command());
}

bool IsAt(std::uint64_t program_counter, std::uint64_t stack_pointer, const Registers& signal) {
  // The kernel steps back over a system call that is to be restarted, and may step forward again.
  const auto distance = static_cast<std::int64_t>(program_counter - signal.ProgramCounter());
  return stack_pointer == signal.StackPointer() &&
         (distance == 0 ||
          distance == (kProcessor.forgets_calls ? 1 : -1) * kProcessor.syscall_size);
}

bool SamePlace(const ReceivedSignal& one, const ReceivedSignal& other) {
  return one.facts.tid() == other.facts.tid() &&
         IsAt(one.registers.ProgramCounter(), one.registers.StackPointer(), other.registers);
}

// A handler that returns without curing the fault brings it on again, for ever.
bool IsLooping(const ReceivedSignal& signal, Nanos now) {
  constexpr int kManyRepeats = 1000;
  return signal.repeats > kManyRepeats && now - signal.last_time < kSecond;
}

bool IsRaisedAgain(const ReceivedSignal& fault, const ReceivedSignal& fatal) {
  return fault.facts.origin() == pb::Signal::FAULT && fatal.number == fault.number &&
         fatal.facts.tid() == fault.facts.tid() &&
         fatal.facts.sender().relation() == pb::Sender::SELF &&
         fatal.last_time - fault.last_time < 10 * kSecond;
}

void AddFileFacts(pb::Mapping& mapping, pid_t tid) {
  // A deleted file has no path any more, and map_files is for the privileged.
  std::filesystem::path path =
      ProcPath(tid, fmt::format("map_files/{:x}-{:x}", mapping.start(), mapping.end()));
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) path = ProcPath(tid, "root" + mapping.path());
  if (stat(path.c_str(), &file) != 0) {
    path = path.parent_path();
  } else if (S_ISREG(file.st_mode)) {
    mapping.set_file_size(file.st_size);
  }
  struct statvfs disk{};
  if (statvfs(path.c_str(), &disk) == 0 && disk.f_blocks > 0) {
    mapping.set_free_bytes(disk.f_bavail * disk.f_frsize);
  }
}

}  // namespace

const ReceivedSignal* RememberSignal(TrackedProcess& process, pid_t tid, const siginfo_t& info,
                                     const ProcessTree& tree, Nanos now) {
  constexpr size_t kMostRemembered = 16;
  const std::optional<Registers> registers = Registers::OfThread(tid);
  if (!registers) return nullptr;
  ReceivedSignal signal{.number = info.si_signo, .registers = *registers, .last_time = now};
  signal.facts.set_name(SignalName(info.si_signo));
  signal.facts.set_code(info.si_code);
  signal.facts.set_time_ns(now);
  signal.facts.set_tid(tid);
  AddOrigin(signal.facts, process, info, tree);
  if (const auto session = process.EnclosingSession(); session && IsInterrupt(signal.number))
    signal.test = session->test;

  // A thread that is back at the same place has left the earlier handler. But a fault there may
  // simply have come again, or have been raised again by its handler.
  const auto earlier = std::ranges::find_if(
      process.received, [&](const ReceivedSignal& other) { return SamePlace(signal, other); });
  if (earlier != process.received.end()) {
    // The kernel sends a second SIGSEGV, with no address, when the stack has no room for a handler.
    const bool same_fault =
        IsFault(info) && now - earlier->last_time < 10 * kSecond &&
        (earlier->facts.address() == signal.facts.address() || info.si_code == SI_KERNEL);
    const bool again = earlier->number == signal.number &&
                       (same_fault || signal.facts.sender().relation() == pb::Sender::SELF);
    if (again) {
      signal = *earlier;
      signal.last_time = now;
      ++signal.repeats;
    }
    process.received.erase(earlier);
  }
  if (process.received.size() == kMostRemembered) process.received.erase(process.received.begin());
  return &process.received.emplace_back(std::move(signal));
}

const ReceivedSignal* FirstUnfinishedSignal(const TrackedProcess& process,
                                            const ReceivedSignal* fatal, Tracer& tracer,
                                            Nanos now) {
  std::optional<Unwinder> unwinder;
  for (const ReceivedSignal& signal : process.received) {
    if (&signal == fatal || IsLooping(signal, now)) return &signal;
    const pid_t tid = signal.facts.tid();
    if (tracer.Hold(process, tid).empty()) continue;
    const std::optional<Registers> registers = Registers::OfThread(tid);
    if (!registers) continue;
    // The memory of a process that is not dumpable cannot be read, and so neither can its stack.
    if (!ReadValue<char>(tid, registers->StackPointer())) {
      if (fatal && IsRaisedAgain(signal, *fatal)) return &signal;
      continue;
    }
    if (!unwinder) unwinder.emplace(tid);
    const std::vector<Unwinder::Step> steps = unwinder->Unwind(*registers);
    const bool under_handler = std::any_of(steps.begin() + 1, steps.end(), [&](const auto& step) {
      return IsAt(step.program_counter, step.stack_pointer, signal.registers) && step.interrupted;
    });
    if (under_handler) return &signal;
  }
  return nullptr;
}

pb::Signal ExplainSignal(const ReceivedSignal& signal) {
  pb::Signal facts = signal.facts;
  signal.registers.Describe(*facts.mutable_registers());
  facts.set_stack_pointer(signal.registers.StackPointer());
  if (facts.origin() != pb::Signal::FAULT) return facts;
  PlaceFault(ReadMaps(facts.tid()), facts);
  if (facts.mapping().path().starts_with('/')) AddFileFacts(*facts.mutable_mapping(), facts.tid());
  return facts;
}

void PlaceFault(const std::vector<MapsLine>& maps, pb::Signal& signal) {
  for (const MapsLine& line : maps) {
    if (signal.stack_start() == 0 && line.end > signal.stack_pointer() &&
        line.permissions.starts_with("rw")) {
      signal.set_stack_start(line.start);
    }
    if (!line.Holds(signal.address())) continue;
    pb::Mapping& mapping = *signal.mutable_mapping();
    mapping.set_start(line.start);
    mapping.set_end(line.end);
    mapping.set_permissions(line.permissions);
    mapping.set_path(ValidText(line.path));
    mapping.set_file_offset(line.offset + signal.address() - line.start);
  }
}

pb::Signal::Origin OriginOf(const siginfo_t& info, pid_t receiver) {
  if (IsFault(info)) return pb::Signal::FAULT;
  if (info.si_code == SI_TKILL && info.si_pid == receiver) return pb::Signal::RAISED;
  // The kernel sends these two in the name of the process that earned them.
  const bool earned =
      (info.si_signo == SIGPIPE || info.si_signo == SIGXFSZ) && info.si_pid == receiver;
  const bool sent = info.si_code == SI_USER || info.si_code == SI_TKILL || info.si_code == SI_QUEUE;
  return sent && !earned ? pb::Signal::PROCESS : pb::Signal::KERNEL;
}

pb::Sender::Relation RelationOf(pid_t sender, const TrackedProcess& target,
                                const ProcessTree& tree) {
  if (sender == target.pid) return pb::Sender::SELF;
  if (target.DescendsFrom(sender)) return pb::Sender::ANCESTOR;
  if (tree.Find(sender)) return pb::Sender::RELATIVE;
  return IsOwnLauncher(sender) ? pb::Sender::LAUNCHER : pb::Sender::OUTSIDER;
}

}  // namespace rankwatch
