#include "runner/witness/deaths/exit_recorder.h"

#include <sys/syscall.h>

#include <utility>

#include "runner/os/signals.h"
#include "runner/stack/death_test.h"
#include "runner/witness/deaths/core_file.h"
#include "runner/witness/deaths/signal_record.h"
#include "runner/witness/model/temporary_folder.h"

namespace rankwatch {
namespace {

// Libraries give up with raise(SIGINT). By the time that the process exits, that stack is gone.
void AddStacksOfOwnInterrupt(TrackedProcess& process, ProcessSnapshotter& snapshotter) {
  constexpr int kMostWithStacks = 16;
  pb::Signal& signal = process.received.back().facts;
  if (process.received.back().number != SIGINT || signal.sender().relation() != pb::Sender::SELF ||
      process.sessions.empty() || ++process.own_interrupts > kMostWithStacks)
    return;
  pb::Sender& sender = *signal.mutable_sender();
  // Another thread that sent it has gone on since.
  if (sender.tid() != 0 && sender.tid() != signal.tid()) return;
  const pb::Process snapshot = snapshotter.Snapshot(process, {.only_thread = signal.tid()});
  if (snapshot.threads().empty()) return;
  *sender.mutable_native_stack() = snapshot.threads(0).native_stack();
  *sender.mutable_python_stack() = snapshot.threads(0).python_stack();
}

}  // namespace

void ExitRecorder::OnSignal(TrackedProcess& process, pid_t tid, const siginfo_t& info) {
  const DefaultAction action = DefaultActionOf(info.si_signo);
  // The C library signals its own threads with the first two real-time signals.
  const bool internal = info.si_signo > SIGSYS && info.si_signo < SIGRTMIN;
  if (action < DefaultAction::kTerminate || internal || process.examined || process.plumbing)
    return;
  const ProcStatus status = ReadStatus(tid).value_or(ProcStatus{});
  if (status.Ignores(info.si_signo)) return;
  const ReceivedSignal* signal =
      RememberSignal(process, tid, info, parts_.tree, parts_.agent_link.Now());
  if (signal && status.Catches(info.si_signo))
    return AddStacksOfOwnInterrupt(process, parts_.snapshotter);
  if (!signal || process.prepared) return;
  // Not at the exit stop: before Linux 5.16 a thread that dumps core gets there after all the
  // others.
  process.prepared = inspector_.Examine(process, WaitStatus(info.si_signo), signal);
  if (action == DefaultAction::kDumpCore && cores_.Wanted() && IsDeath(*process.prepared)) {
    cores_.Permit(process.pid);
    process.core_directory = ReadLink(tid, "cwd");
  }
}

void ExitRecorder::OnExitStop(TrackedProcess& process, pid_t tid, WaitStatus status) {
  if (process.examined || process.plumbing) return;
  if (status.Exited()) {
    const bool ordinary = status.Succeeded() && process.sessions.empty() &&
                          process.received.empty() && !process.end_matters;
    const std::optional<Registers> registers = Registers::OfThread(tid);
    if (!registers || registers->Call().number == SYS_exit) return;  // Only this thread ends.
    if (ordinary) {
      process.examined = registers->Call().number == SYS_exit_group;
      return;
    }
    if (ExitingThread(parts_.tracer.Hold(process), status) == 0) return;
  }
  const Nanos time = parts_.agent_link.Now();
  process.examined = true;
  process.killed = !status.Exited();
  if (!process.prepared || process.prepared->fatal_signal() != SignalName(status.FatalSignal())) {
    process.prepared = inspector_.Examine(process, status, nullptr);
  }
  // A core is whole only when the process is gone.
  if (process.core_directory.empty())
    Record(*std::exchange(process.prepared, std::nullopt), time, process.end_matters);
}

void ExitRecorder::OnGone(TrackedProcess& process, std::optional<WaitStatus> status) {
  const Nanos time = parts_.agent_link.Now();
  if (process.prepared) {
    if (!process.core_directory.empty()) AddCore(process.core_directory, *process.prepared);
    return Record(*std::exchange(process.prepared, std::nullopt), time, process.end_matters);
  }
  const bool ordinary =
      (!status || status->Succeeded()) && process.sessions.empty() && !process.end_matters;
  if (std::exchange(process.examined, true) || process.plumbing || ordinary) return;
  pb::Ending ending = inspector_.OfUntraced(process, status);
  if (status && status->DumpedCore() && cores_.Wanted())
    AddCore(parts_.spec.entry().directory(), ending);
  if (IsDeath(ending)) inspector_.AddAftermath(process, ending);
  Record(std::move(ending), time, process.end_matters);
}

bool ExitRecorder::Foresee(TrackedProcess& process, int signal) {
  if (process.received.empty() || process.received.back().number != signal) return false;
  pb::Ending ending =
      process.prepared ? *process.prepared
                       : inspector_.Examine(process, WaitStatus(signal), &process.received.back());
  if (!IsDeath(ending) || IsDeathTest(ending.process())) return false;
  process.prepared = std::move(ending);
  return true;
}

void ExitRecorder::RecordUnseenCrashes(const TrackedProcess& below) {
  for (const pid_t pid : parts_.tail.DumpOwners()) {
    if (parts_.tree.Find(pid) || ReadStat(pid).value_or(ProcStat{.state = 'Z'}).state != 'Z')
      continue;
    const std::optional<FaulthandlerDump> dump = parts_.tail.TakeDump(pid);
    if (dump) Record(inspector_.OfDump(pid, *dump, below), parts_.agent_link.Now(), true);
  }
}

void ExitRecorder::AddCore(const std::filesystem::path& directory, pb::Ending& ending) const {
  const CoreKeeper::Kept kept = cores_.Collect(ending.process().pid(), directory);
  if (kept.file.empty()) return ending.mutable_process()->add_missing(kept.why_not);
  ending.set_core_file(kept.file);
  if (ending.traced()) return;
  pb::Ending core = ReadCore(kept.file);
  ending.set_traced(true);
  ending.set_tid(core.tid());
  *ending.mutable_signal() = core.signal();
  ending.mutable_process()->mutable_threads()->Swap(core.mutable_process()->mutable_threads());
  ending.mutable_process()->mutable_modules()->Swap(core.mutable_process()->mutable_modules());
}

void ExitRecorder::Record(pb::Ending ending, Nanos time, bool matters) {
  if (!IsDeath(ending) && ending.process().threads().empty()) {
    // Some tests run thousands of descendants that fail on purpose.
    constexpr int kMostPlainPerTest = 32;
    constexpr int kMostTellingPerTest = 128;
    const auto& tests = ending.process().whereabouts().tests();
    const std::string test = tests.empty() ? "" : *tests.rbegin();
    if (std::exchange(counted_test_, test) != test) plain_endings_ = telling_endings_ = 0;
    const bool succeeded = ending.has_exit_code() && ending.exit_code() == 0;
    const bool is_kept = matters ? ++telling_endings_ <= kMostTellingPerTest
                                 : !succeeded && ++plain_endings_ <= kMostPlainPerTest;
    if (!is_kept) return;
  }
  if (const auto full = IsDeath(ending) ? FullTemporaryFolderPhrase() : std::nullopt) {
    ending.mutable_process()->add_missing(
        *full + ", so captured output and faulthandler's traceback may be lost");
  }
  pb::Event event;
  event.set_time_ns(ending.signal().time_ns() != 0 ? ending.signal().time_ns() : time);
  *event.mutable_ending() = std::move(ending);
  parts_.agent_link.Record(std::move(event));
}

}  // namespace rankwatch
