#pragma once

#include <map>
#include <optional>
#include <string>

#include "proto/control.pb.h"
#include "proto/process.pb.h"
#include "runner/stack/log_prefixes.h"
#include "runner/witness/model/process_tree.h"
#include "runner/witness/snapshot/thread_wait.h"
#include "runner/witness/trace/tracer.h"
#include "runner/witness/unwind/py_spy.h"
#include "runner/witness/unwind/unwinder.h"

namespace rankwatch {

// Describes the living processes of a tree.
class ProcessSnapshotter {
 public:
  struct Wish {
    pid_t only_thread = 0;
    bool python = true;
    Nanos python_patience = 10 * kSecond;
    bool watch_return = false;              // Fill in Thread.same_call_s.
    bool watch_cuda = false;                // For a call into CUDA's driver too.
    bool keep_stopped = false;              // One that is not traced gets no SIGCONT.
    pid_t to_blame = 0;                     // Kept however many threads there are.
    const ReceivedSignal* as_at = nullptr;  // That thread's stack is the one the signal found.
  };

  // `environment` is the worker's own: a rank that it sets is not a process's own rank.
  ProcessSnapshotter(const pb::WorkerSpec& spec, const ProcessTree& tree, Tracer& tracer,
                     const std::map<std::string, std::string>& environment)
      : prefixes_(spec.log_patterns()), tree_(tree), tracer_(tracer), environment_(environment) {}

  bool HasPySpy() const { return py_spy_.has_value(); }

  // Who and where it is. Cheap, and it does not disturb the process.
  pb::Process Sketch(const TrackedProcess& process) const;

  // The same with stacks, modules and memory. A traced process stays held until the tracer's next
  // Dispatch; another is stopped with SIGSTOP for the time it takes.
  pb::Process Snapshot(const TrackedProcess& process, const Wish& wish, WaitReader& waits);
  pb::Process Snapshot(const TrackedProcess& process, const Wish& wish);

  // Its Python stacks, with no thread stopped. Empty without py-spy.
  std::vector<pb::Thread> PythonStacks(pid_t pid) const;
  // A sketch with only the main thread's stack, in one language. A tenth of a snapshot's cost.
  pb::Process Glance(const TrackedProcess& process);

 private:
  std::optional<int> OwnRank(const TrackedProcess& process,
                             const std::vector<std::string>& variables) const;
  void AddNativeStack(pb::Thread& thread, Unwinder& unwinder, const Wish& wish);
  // py-spy reads while the native stacks are taken.
  struct PythonReadings {
    std::optional<PySpy::Reading> stacks;
    std::optional<PySpy::Reading> variables;
  };
  PythonReadings StartPython(const pb::Process& snapshot, const Wish& wish) const;
  void AddPython(pb::Process& snapshot, const Wish& wish, PythonReadings readings);
  void AddRankOfArguments(pb::Process& snapshot, std::optional<PySpy::Reading> variables,
                          Nanos patience);

  LogPrefixes prefixes_;
  const ProcessTree& tree_;
  Tracer& tracer_;
  const std::map<std::string, std::string>& environment_;
  std::optional<PySpy> py_spy_ = PySpy::Find();
  // Of the last process whose variables were read. Those of its other children are likely needed
  // too.
  pid_t parent_of_ranks_ = 0;
};

// A process's command line, bounded; empty once it is gone.
void ReadCommand(pid_t pid, google::protobuf::RepeatedPtrField<std::string>& out);

}  // namespace rankwatch
