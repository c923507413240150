#include "runner/witness/deaths/exit_inspector.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "runner/os/signals.h"
#include "runner/stack/frames.h"
#include "runner/text/phrases.h"
#include "runner/witness/deaths/signal_record.h"
#include "runner/witness/model/cleanup_helpers.h"

namespace rankwatch {
namespace {

// Whether an exit might have come through the dynamic loader or MPI_Abort.
bool MayBeLibraryExit(const pb::Ending& ending) {
  const std::optional<Registers> registers = Registers::OfThread(ending.tid());
  if (ending.exit_code() == 0 || !registers) return false;
  return std::ranges::any_of(ReadMaps(ending.tid()), [&](const MapsLine& line) {
    return BaseName(line.path).starts_with("libmpi") ||
           (line.Holds(registers->ProgramCounter()) && IsDynamicLoader(BaseName(line.path)));
  });
}

// A handler that cleans up and then ends the process is acting on another's signal.
void AddHandledSignal(const TrackedProcess& process, const ReceivedSignal* first, Nanos now,
                      pb::Ending& ending) {
  const ReceivedSignal* handled = nullptr;
  const std::shared_ptr<Session> session = process.EnclosingSession();
  const auto is_fresh_interrupt = [&](const ReceivedSignal& signal) {
    return IsInterrupt(signal.number) && signal.test == (session ? session->test : "");
  };
  const auto is_own = [](const ReceivedSignal& signal) {
    return signal.facts.sender().relation() == pb::Sender::SELF;
  };
  for (const ReceivedSignal& signal : process.received) {
    const bool from_another = signal.facts.sender().relation() > pb::Sender::SELF ||
                              (signal.number == SIGINT && !signal.facts.has_sender());
    const bool interrupts_itself = !first && signal.number == SIGINT && is_own(signal) &&
                                   is_fresh_interrupt(signal) && (!handled || is_own(*handled));
    if (&signal != first && (from_another || interrupts_itself)) handled = &signal;
  }
  if (!handled) return;
  *ending.mutable_handled_signal() = handled->facts;
  if (!ending.has_signal() && is_fresh_interrupt(*handled))
    ending.set_handled_signal_age_s(ToSeconds(now - handled->last_time));
  if (ending.signal().sender().relation() == pb::Sender::SELF &&
      ending.handled_signal().name() == ending.signal().name()) {
    ending.mutable_signal()->set_origin(pb::Signal::PROCESS);
    *ending.mutable_signal()->mutable_sender() = ending.handled_signal().sender();
    ending.clear_handled_signal();
  }
}

void AddParentDeath(const TrackedProcess& process, const Tracer& tracer, Nanos now,
                    pb::Ending& ending) {
  // The kernel sends it in the parent's name, but through no call that the filter would have seen.
  const pb::Signal& signal = ending.signal();
  if (signal.sender().tid() != 0 || signal.name() != SignalName(process.parent_death_signal))
    return;
  // A thread that is killed in a ptrace stop can slip through its exit stop unseen.
  const bool slipped = tracer.Follows(process.parent_tid) &&
                       ReadStat(process.parent_tid).value_or(ProcStat{.state = 'Z'}).state == 'Z';
  if (!slipped && (process.orphaned == 0 || now - process.orphaned > 10 * kSecond)) {
    return;
  }
  pb::ParentDeath& death = *ending.mutable_parent_death();
  death.set_signal(signal.name());
  death.set_parent_tid(process.parent_tid);
  death.set_parent_lives(!process.parent->examined && tracer.Follows(process.parent->pid));
  death.set_parent_killed(process.parent->killed || slipped);
  ending.mutable_signal()->set_origin(pb::Signal::KERNEL);
  ending.mutable_signal()->clear_sender();
}

void AddDump(const FaulthandlerDump& dump, pb::Ending& ending) {
  std::vector<pb::Thread> threads = dump.threads;
  // A Python with no GIL does not say which thread it shows.
  if (dump.current &&
      (ending.process().threads().empty() || threads[*dump.current].thread_pointer() == 0))
    threads[*dump.current].set_tid(ending.tid());
  AddPythonStacks(threads, *ending.mutable_process());
}

}  // namespace

bool IsDeath(const pb::Ending& ending) {
  const pb::Whereabouts& where = ending.process().whereabouts();
  const pb::Signal& signal = ending.signal();
  const bool cleaned_up =
      where.role() != pb::Whereabouts::TEST_PROCESS &&
      (signal.sender().relation() == pb::Sender::ANCESTOR || signal.name() == "SIGPIPE");
  const bool gave_up = ending.has_handled_signal_age_s() && ending.exit_code() != 0 &&
                       ending.handled_signal().sender().relation() > pb::Sender::ANCESTOR;
  return !cleaned_up && (ending.has_signal() || where.in_session() || gave_up);
}

pid_t ExitingThread(const std::vector<pid_t>& held, WaitStatus status) {
  const auto found = std::ranges::find_if(held, [&](pid_t tid) {
    const std::optional<Registers> registers = Registers::OfThread(tid);
    return registers && registers->Call().number == SYS_exit_group &&
           static_cast<int>(registers->Call().arguments[0] & 0xff) == status.ExitCode();
  });
  return found == held.end() ? 0 : *found;
}

pb::Ending ExitInspector::Examine(TrackedProcess& process, WaitStatus status,
                                  const ReceivedSignal* fatal) {
  const Nanos now = parts_.agent_link.Now();
  pb::Ending ending = Outline(process, status);
  ending.set_traced(true);
  // In another pid namespace the filter sees pids that mean nothing here.
  const std::string space = ReadLink(process.pid, "ns/pid");
  ending.set_senders_seen(senders_seen_ &&
                          (space.empty() || space == ReadLink(getpid(), "ns/pid")));
  ending.set_tid(status.Exited() ? ExitingThread(parts_.tracer.Hold(process), status)
                                 : process.pid);
  const ReceivedSignal* first = FirstUnfinishedSignal(process, fatal, parts_.tracer, now);
  if (first) {
    *ending.mutable_signal() = ExplainSignal(*first);
    ending.set_tid(first->facts.tid());
  } else if (!status.Exited()) {
    ending.mutable_signal()->set_name(ending.fatal_signal());
    ending.mutable_signal()->set_time_ns(now);
    if (status.FatalSignal() == SIGKILL) AddSigkill(process, ending);
  }
  AddHandledSignal(process, first, now, ending);
  AddParentDeath(process, parts_.tracer, now, ending);
  const pb::Sender& sender = ending.signal().sender();
  if (sender.relation() == pb::Sender::SELF && sender.tid() != 0) ending.set_tid(sender.tid());
  if (WantsPlaceOf(process, ending)) {
    *ending.mutable_process() = parts_.snapshotter.Glance(process);
    return ending;
  }
  if (!IsDeath(ending) && !MayBeLibraryExit(ending)) return ending;
  process.FollowToEnd();
  if (ending.process().whereabouts().in_session()) ending.set_quiet_s(parts_.quiet_s());

  ending.set_last_output(parts_.tail.Of(process));
  // Two seconds after an OOM kill the kernel takes the memory away, and reads may block until then.
  const bool short_of_time = ending.oom().host().after() > ending.oom().host().before();
  ProcessSnapshotter::Wish wish{.to_blame = ending.tid(), .as_at = first};
  if (short_of_time) wish.python_patience = 3 * kSecond;
  *ending.mutable_process() = parts_.snapshotter.Snapshot(process, wish);
  if (LacksPythonStacks(ending.process())) {
    if (const auto dump = parts_.tail.FindDump(process.pid)) AddDump(*dump, ending);
  }
  AddSurvivors(process, ending);
  return ending;
}

pb::Ending ExitInspector::OfUntraced(TrackedProcess& process, std::optional<WaitStatus> status) {
  pb::Ending ending = Outline(process, status);
  ending.set_tid(process.pid);
  if (ending.has_fatal_signal()) {
    ending.mutable_signal()->set_name(ending.fatal_signal());
    if (const auto sent = process.sent.find(status->FatalSignal()); sent != process.sent.end()) {
      ending.mutable_signal()->set_origin(pb::Signal::PROCESS);
      *ending.mutable_signal()->mutable_sender() = sent->second.sender;
    }
    if (status->FatalSignal() == SIGKILL) AddSigkill(process, ending);
  }
  return ending;
}

void ExitInspector::AddAftermath(TrackedProcess& process, pb::Ending& ending) {
  process.FollowToEnd();
  if (const auto dump = parts_.tail.FindDump(process.pid)) AddDump(*dump, ending);
  ending.set_last_output(parts_.tail.Of(process));
  AddSurvivors(process, ending);
}

pb::Ending ExitInspector::OfDump(pid_t pid, const FaulthandlerDump& dump,
                                 const TrackedProcess& below) const {
  pb::Ending ending;
  ending.set_tid(pid);
  ending.set_fatal_signal(dump.signal);
  ending.mutable_signal()->set_name(dump.signal);
  pb::Process& process = *ending.mutable_process();
  process.set_pid(pid);
  process.add_ancestors(below.pid);
  *process.mutable_whereabouts()->mutable_tests() = below.Whereabouts().tests();
  process.mutable_whereabouts()->set_phase(below.Whereabouts().phase());
  AddDump(dump, ending);
  ending.set_last_output(parts_.tail.Of(below));
  return ending;
}

std::optional<pb::Ending> ExitInspector::UnfinishedFault(const TrackedProcess& process) {
  const ReceivedSignal* first =
      FirstUnfinishedSignal(process, nullptr, parts_.tracer, parts_.agent_link.Now());
  if (!first || (first->facts.origin() != pb::Signal::FAULT && first->number != SIGABRT)) {
    return std::nullopt;
  }
  pb::Ending ending;
  ending.set_traced(true);
  ending.set_tid(first->facts.tid());
  *ending.mutable_signal() = ExplainSignal(*first);
  *ending.mutable_process() =
      parts_.snapshotter.Snapshot(process, {.to_blame = ending.tid(), .as_at = first});
  ending.set_last_output(parts_.tail.Of(process));
  return ending;
}

pb::Ending ExitInspector::Outline(const TrackedProcess& process,
                                  std::optional<WaitStatus> status) const {
  pb::Ending ending;
  *ending.mutable_process() = parts_.snapshotter.Sketch(process);
  process.memory.Describe(*ending.mutable_process()->mutable_memory());
  if (status && status->Exited()) ending.set_exit_code(status->ExitCode());
  if (status && !status->Exited()) ending.set_fatal_signal(SignalName(status->FatalSignal()));
  return ending;
}

// A test that kills a process may have given up waiting for it. Healthy tests kill processes too,
// so this is kept to a few that have had time to get stuck.
bool ExitInspector::WantsPlaceOf(const TrackedProcess& process, const pb::Ending& ending) {
  constexpr Nanos kLeastAge = 200 * kMillisecond;
  constexpr int kMostPerTest = 8;
  const std::shared_ptr<Session> session = process.EnclosingSession();
  if (!session || !session->in_test || IsDeath(ending) ||
      ending.signal().sender().relation() != pb::Sender::ANCESTOR ||
      (session->phase == pb::Phase::teardown && !session->has_failed) ||
      (parts_.agent_link.Now() - process.started < kLeastAge && !process.end_matters))
    return false;
  if (std::exchange(glanced_test_, session->test_started) != session->test_started) glances_ = 0;
  return ++glances_ <= kMostPerTest;
}

void ExitInspector::AddSigkill(TrackedProcess& process, pb::Ending& ending) {
  if (std::optional<pb::Sender> sender = parts_.tree.SenderOfSigkill(process)) {
    ending.mutable_signal()->set_origin(pb::Signal::PROCESS);
    *ending.mutable_signal()->mutable_sender() = *std::move(sender);
    return;
  }
  *ending.mutable_oom() =
      oom_.Claim(ending.traced() ? MemoryCgroup::OfProcess(process.pid) : process.cgroup);
  rlimit limit{};
  constexpr double kSlack = 0.99;
  if (prlimit(process.pid, RLIMIT_CPU, nullptr, &limit) == 0 &&
      ChargedCpuSeconds(process.pid) >= kSlack * static_cast<double>(limit.rlim_max)) {
    ending.set_exceeded_cpu_limit_s(static_cast<double>(limit.rlim_max));
  }
}

void ExitInspector::AddSurvivors(const TrackedProcess& process, pb::Ending& ending) {
  const pb::Whereabouts& where = ending.process().whereabouts();
  if (where.role() == pb::Whereabouts::DESCENDANT) return;
  WaitReader waits(parts_.tree);
  for (const ProcessRef& other : parts_.tree.All()) {
    if (other->examined || !other->DescendsFrom(process.pid) || IsCleanupHelper(other->pid))
      continue;
    // When the framework's own time limit ends a test, one of these may be what it waited for.
    *ending.add_survivors() = where.passed_limit_s() > 0
                                  ? parts_.snapshotter.Snapshot(*other, {}, waits)
                                  : parts_.snapshotter.Sketch(*other);
    ending.mutable_survivors()->rbegin()->clear_modules();
  }
}

}  // namespace rankwatch
