#include "runner/witness/snapshot/process_snapshotter.h"

#include <algorithm>
#include <set>
#include <thread>

#include "runner/framework/python.h"
#include "runner/os/signals.h"
#include "runner/stack/depth.h"
#include "runner/stack/frames.h"
#include "runner/text/kept_command.h"
#include "runner/text/utf8.h"
#include "runner/witness/snapshot/process_title.h"
#include "runner/witness/snapshot/python_probe.h"

namespace rankwatch {
namespace {

constexpr size_t kLongestVariable = 40;  // Of those that tell a rank.

void AddConnections(const TrackedProcess& process, pb::Process& snapshot) {
  std::set<std::uint64_t> parents;
  if (process.parent) {
    for (const Descriptor& held : ReadDescriptors(process.parent->pid)) parents.insert(held.inode);
  }
  for (const Descriptor& held : ReadDescriptors(process.pid)) {
    if (held.kind == Descriptor::Kind::kSocket) snapshot.set_has_socket(true);
    if (held.kind == Descriptor::Kind::kPipe && !parents.contains(held.inode)) {
      snapshot.add_private_pipes(held.inode);
    }
  }
}

void AddMemory(const TrackedProcess& process, pid_t tid, pb::Memory& memory) {
  const ProcStatus status = ReadStatus(tid).value_or(ProcStatus{});
  memory.set_resident_bytes(status.resident_bytes);
  memory.set_peak_resident_bytes(status.peak_resident_bytes);
  memory.set_virtual_bytes(status.virtual_bytes);
  process.memory.Describe(memory);
}

// Without ptrace, /proc gives a thread's place only while it is not running.
void StopUntraced(const pb::Process& snapshot) {
  const Nanos deadline = MonotonicNow() + kSecond;
  kill(snapshot.pid(), SIGSTOP);
  for (const pb::Thread& thread : snapshot.threads()) {
    const auto moves = [&] {
      const char state = ReadStat(thread.tid()).value_or(ProcStat{}).state;
      return state == 'R' || state == 'S';
    };
    while (moves() && MonotonicNow() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::optional<Registers> RegistersOf(pid_t tid) {
  if (const std::optional<Registers> registers = Registers::OfThread(tid)) return registers;
  const std::optional<BlockedCall> call = ReadBlockedCall(tid);
  if (!call || call->program_counter == 0) return std::nullopt;
  return Registers::Only(call->program_counter, call->stack_pointer);
}

}  // namespace

void ReadCommand(pid_t pid, google::protobuf::RepeatedPtrField<std::string>& out) {
  std::vector<std::string> words;
  for (std::string& word : ReadWords(pid, "cmdline")) {
    if (word == kPlugin && !words.empty() && words.back() == "-p") {
      words.pop_back();  // rankwatch's own addition, like the next.
    } else if (word != kUnittestStarter &&
               !word.ends_with(fmt::format("/{}/__main__.py", kUnittestStarter))) {
      words.push_back(std::move(word));
    }
  }
  for (std::string& word : KeptCommand(std::move(words))) out.Add(std::move(word));
}

pb::Process ProcessSnapshotter::Sketch(const TrackedProcess& process) const {
  pb::Process sketch;
  constexpr size_t kCutByKernel = 15;
  const std::string title = TitleOf(process.pid);
  const bool is_cut = title.size() == kCutByKernel && !process.log_name.empty();
  sketch.set_label(title.empty() || is_cut ? process.log_name : title);
  std::optional<int> rank = OwnRank(process, ReadWords(process.pid, "environ"));
  if (!rank && !process.first) rank = process.log_rank ? process.log_rank : prefixes_.RankIn(title);
  if (rank) sketch.set_rank(*rank);
  sketch.set_stderr_path(ValidText(ReadLink(process.pid, "fd/2")));
  sketch.set_runs_parents_program(process.parent && ReadLink(process.pid, "exe") ==
                                                        ReadLink(process.parent->pid, "exe"));
  // An exit takes the command away first, so one that is still there vouches for the rest.
  ReadCommand(process.pid, *sketch.mutable_command());
  if (sketch.command().empty()) {
    sketch = process.last_seen;
    sketch.clear_ancestors();
  }
  // Met only on its way out, it is taken to be as it was forked.
  if (sketch.pid() == 0 && sketch.command().empty() && process.parent) {
    sketch.set_stderr_path(ValidText(ReadLink(process.parent->pid, "fd/2")));
    sketch.set_runs_parents_program(true);
  }
  sketch.set_pid(process.pid);
  for (auto above = process.parent; above; above = above->parent) sketch.add_ancestors(above->pid);
  sketch.set_started_ns(process.started);
  *sketch.mutable_whereabouts() = process.Whereabouts();
  const bool runs_tests = !process.sessions.empty() && !process.sessions.back()->inner;
  sketch.set_fixture(runs_tests ? process.sessions.back()->starting_fixture : process.fixture);
  sketch.set_fixture_pid(process.fixture_pid);
  sketch.set_started_by_test(process.parent && !process.parent->sessions.empty());
  return sketch;
}

pb::Process ProcessSnapshotter::Snapshot(const TrackedProcess& process, const Wish& wish) {
  WaitReader waits(tree_);
  return Snapshot(process, wish, waits);
}

pb::Process ProcessSnapshotter::Snapshot(const TrackedProcess& process, const Wish& wish,
                                         WaitReader& waits) {
  pb::Process snapshot = Sketch(process);
  size_t threads = 0;
  pid_t living = 0;  // The leader may have exited before the other threads.
  for (const pid_t tid : NumberedEntries(ProcPath(process.pid, "task"))) {
    const ProcStat stat = ReadStat(tid).value_or(ProcStat{.state = 'Z'});
    if (stat.state == 'Z' || (wish.only_thread && tid != wish.only_thread)) continue;
    if (++threads > kMostThreadsKept && tid != wish.to_blame) continue;
    if (living == 0) living = tid;
    if (stat.state == 'T' && !process.traced) snapshot.set_stop_signal("a stop signal");
    pb::Thread& thread = *snapshot.add_threads();
    thread.set_tid(tid);
    thread.set_name(ValidText(stat.name));
    *thread.mutable_wait() = waits.Read(process.pid, tid);
  }
  if (living == 0) return snapshot;
  MarkThreadsCut(threads, snapshot);
  if (process.stop_signal && (process.traced || !snapshot.stop_signal().empty())) {
    snapshot.set_stop_signal(SignalName(process.stop_signal));
  }

  const bool must_stop = !process.traced && snapshot.stop_signal().empty();
  if (must_stop) StopUntraced(snapshot);
  tracer_.Hold(process, wish.only_thread);
  PythonReadings python;
  if (!wish.watch_return && process.IsPython()) python = StartPython(snapshot, wish);

  Unwinder unwinder(living);
  for (pb::Thread& thread : *snapshot.mutable_threads()) AddNativeStack(thread, unwinder, wish);
  if (!wish.watch_return) {
    for (pb::Module& module : unwinder.Modules()) *snapshot.add_modules() = std::move(module);
    if (const auto rank =
            OwnRank(process, ReadStrings(living, unwinder.CLibraryAddress("__environ").value_or(0),
                                         kLongestVariable))) {
      snapshot.set_rank(*rank);
    }
    AddMemory(process, living, *snapshot.mutable_memory());
    AddConnections(process, snapshot);
  }
  if (!python.stacks && RunsPython(snapshot)) python = StartPython(snapshot, wish);
  AddPython(snapshot, wish, std::move(python));
  if (must_stop && !wish.keep_stopped) kill(process.pid, SIGCONT);
  return snapshot;
}

std::vector<pb::Thread> ProcessSnapshotter::PythonStacks(pid_t pid) const {
  if (!py_spy_) return {};
  return PySpy::AwaitThreads(py_spy_->StartDump(pid), 2 * kSecond);
}

pb::Process ProcessSnapshotter::Glance(const TrackedProcess& process) {
  pb::Process sketch = Sketch(process);
  if (!py_spy_ || !process.IsPython()) {
    pb::Thread& thread = *sketch.add_threads();
    thread.set_tid(process.pid);
    tracer_.Hold(process, process.pid);
    Unwinder unwinder(process.pid);
    AddNativeStack(thread, unwinder, {});
    return sketch;
  }
  // Python lists its threads from the newest to the oldest.
  const std::vector<pb::Thread> threads = PythonStacks(process.pid);
  const auto main = std::ranges::find(threads, "MainThread", &pb::Thread::name);
  if (threads.empty()) return sketch;
  AddPythonStacks({main == threads.end() ? threads.back() : *main}, sketch);
  sketch.mutable_threads(0)->set_tid(process.pid);
  AddRankOfArguments(sketch, std::nullopt, kSecond);
  return sketch;
}

std::optional<int> ProcessSnapshotter::OwnRank(const TrackedProcess& process,
                                               const std::vector<std::string>& variables) const {
  if (process.first) return std::nullopt;
  for (const std::string name : {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    const auto inherited = environment_.find(name);
    for (const std::string& variable : variables) {
      if (!variable.starts_with(name + "=")) continue;
      const std::string value = variable.substr(name.size() + 1);
      const std::optional<std::uint64_t> rank = KeyedNumber(value, "");
      if (rank && (inherited == environment_.end() || inherited->second != value)) return *rank;
    }
  }
  return std::nullopt;
}

void ProcessSnapshotter::AddNativeStack(pb::Thread& thread, Unwinder& unwinder, const Wish& wish) {
  const bool as_at = wish.as_at && wish.as_at->facts.tid() == thread.tid();
  const std::optional<Registers> registers =
      as_at ? wish.as_at->registers : RegistersOf(thread.tid());
  if (!registers) return;
  thread.set_thread_pointer(registers->ThreadPointer());
  const std::vector<std::uint64_t> returns_to =
      unwinder.Name(unwinder.Unwind(*registers), *thread.mutable_native_stack());
  if (!wish.watch_return) return;
  std::optional<int> entry = CommunicationEntry(thread.native_stack());
  if (!entry && wish.watch_cuda) entry = CudaEntry(thread.native_stack());
  if (!entry && thread.wait().kind() == pb::Wait::SOCKET) entry = 0;
  const Tracer::SameCall same = tracer_.WatchReturn(thread.tid(), entry ? returns_to[*entry] : 0);
  thread.set_same_call_s(same.seconds);
  thread.set_same_call_proven(same.proven);
}

ProcessSnapshotter::PythonReadings ProcessSnapshotter::StartPython(const pb::Process& snapshot,
                                                                   const Wish& wish) const {
  PythonReadings readings;
  if (!wish.python || !py_spy_) return readings;
  readings.stacks = py_spy_->StartDump(snapshot.pid());
  if (wish.only_thread == 0 && !snapshot.has_rank() && !snapshot.ancestors().empty() &&
      snapshot.ancestors(0) == parent_of_ranks_)
    readings.variables = py_spy_->StartVariables(snapshot.pid());
  return readings;
}

void ProcessSnapshotter::AddPython(pb::Process& snapshot, const Wish& wish,
                                   PythonReadings readings) {
  if (!readings.stacks) return;
  const std::vector<pb::Thread> python =
      PySpy::AwaitThreads(*std::move(readings.stacks), wish.python_patience);
  if (python.empty()) snapshot.add_missing("py-spy could not read its Python stacks");
  AddPythonStacks(python, snapshot);
  MarkGilWaits(snapshot);
  if (wish.only_thread == 0)
    AddRankOfArguments(snapshot, std::move(readings.variables), wish.python_patience);
}

// A child of multiprocessing is often told its rank only as an argument of its first function.
void ProcessSnapshotter::AddRankOfArguments(pb::Process& snapshot,
                                            std::optional<PySpy::Reading> variables,
                                            Nanos patience) {
  for (const pb::Thread& thread : snapshot.threads()) {
    const pb::Frame* target = MultiprocessingTarget(thread.python_stack());
    if (!target || snapshot.has_rank() || !py_spy_) continue;
    if (!snapshot.ancestors().empty()) parent_of_ranks_ = snapshot.ancestors(0);
    PySpy::Reading reading =
        variables ? *std::move(variables) : py_spy_->StartVariables(snapshot.pid());
    variables.reset();
    const std::map<std::string, int> numbers =
        PySpy::AwaitNumbers(std::move(reading), *target, patience);
    const bool is_torchs = target->file().ends_with("/torch/multiprocessing/spawn.py");
    for (const char* name : {"local_rank", "rank", "global_rank", is_torchs ? "i" : ""}) {
      if (numbers.contains(name)) snapshot.set_rank(numbers.at(name));
    }
  }
  if (variables) variables->command.AwaitOutput(0);  // Ends it.
}

}  // namespace rankwatch
