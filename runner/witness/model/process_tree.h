// What a witness remembers of the processes below it.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "proto/process.pb.h"
#include "runner/os/clock.h"
#include "runner/os/proc.h"
#include "runner/os/process/memory_cgroup.h"
#include "runner/os/process/process_handle.h"
#include "runner/witness/arch/registers.h"
#include "runner/witness/model/agent_link.h"
#include "runner/witness/model/session.h"

namespace rankwatch {

// A signal that can end a process, as it arrived.
struct ReceivedSignal {
  pb::Signal facts;
  int number = 0;
  Registers registers;
  int repeats = 0;  // Of the same fault, in quick succession.
  Nanos last_time = 0;
  std::string test;  // The innermost that ran then. Only for a SIGINT or SIGHUP.
};

// A signal that the filter saw on its way to a process.
struct SentSignal {
  pb::Sender sender;
  Nanos time = 0;
};

// Resident memory over a process's life, thinned out as it grows.
class MemoryHistory {
 public:
  void Add(double age_s, std::uint64_t resident_bytes);
  void Describe(pb::Memory& memory) const;

 private:
  std::vector<std::pair<double, std::uint64_t>> samples_;
  double least_step_s_ = 0;
};

using FileId = std::pair<dev_t, ino_t>;

struct TrackedProcess {
  pid_t pid = 0;
  std::shared_ptr<TrackedProcess> parent;  // By birth; kept after it has ended.
  pid_t parent_tid = 0;
  Nanos started = 0;
  pb::Whereabouts born_in;
  std::string fixture;  // As in pb::Process, like the next.
  pid_t fixture_pid = 0;
  std::string fixture_at_birth;  // The one that was being set up then, whoever started the process.
  // From the prefixes of its log.
  std::string log_name;
  std::optional<int> log_rank;
  bool polls = false;        // It runs a program that only asks for something, such as curl.
  bool end_matters = false;  // Even an ordinary exit is to be recorded.
  bool first = false;        // The worker's first process.
  bool plumbing = false;     // Part of an MPI wire-up: its end is nobody's failure.
  bool traced = false;
  bool examined = false;  // Its end has been dealt with.
  bool killed = false;    // It ended by a signal.
  bool has_executed = false;
  int threads_at_fork = 0;      // As in pb::Process.
  std::uint64_t gpu_bytes = 0;  // As of the driver's last reading.
  // The last few children that ran Python or its own program, and when they exited with status 0.
  std::deque<std::pair<pid_t, Nanos>> quiet_exits;
  int stop_signal = 0;
  int parent_death_signal = 0;
  int own_interrupts = 0;  // The SIGINTs that it has sent itself and caught.
  Nanos orphaned = 0;      // When `parent_tid` ended, if `parent_death_signal` was set by then.
  std::vector<std::shared_ptr<Session>> sessions;  // Innermost last.
  std::vector<ReceivedSignal> received;            // Oldest first.
  std::map<int, SentSignal> sent;                  // The latest of each signal.
  MemoryHistory memory;
  // As of the last Sample.
  double cpu_s = -1;
  ProcStat stat;
  // The sizes that the files of its stdout and stderr had when it executed a program.
  std::map<FileId, std::uint64_t> output_starts;
  std::optional<pb::Ending> prepared;    // Taken as a fatal signal was about to be delivered.
  std::filesystem::path core_directory;  // Set if it may then dump a core that is to be kept.

  // For a process that is not traced, and so cannot be examined as it ends.
  std::optional<ProcessHandle> handle;
  std::optional<MemoryCgroup> cgroup;
  std::string membership;  // The text of /proc/PID/cgroup that `cgroup` was found from.
  pb::Process last_seen;

  bool DescendsFrom(pid_t ancestor) const;
  // Sets `end_matters` for it and for its ancestors below the test.
  void FollowToEnd();
  // By its program.
  bool IsPython() const;

  // The innermost session of the process or of its nearest ancestor with one.
  std::shared_ptr<Session> EnclosingSession() const;

  pb::Whereabouts Whereabouts() const;
};

using ProcessRef = std::shared_ptr<TrackedProcess>;

// A process of the tree, even one that a passive witness has not seen yet. Null for any other.
using FindProcess = std::function<ProcessRef(pid_t)>;

// The living processes of one worker.
class ProcessTree {
 public:
  explicit ProcessTree(const AgentLink& clock) : clock_(clock) {}

  // The first process added is the worker's. `parent` is null for it and for an unknown orphan.
  ProcessRef Add(pid_t pid, ProcessRef parent);
  void Remove(pid_t pid);

  // Null for a stranger.
  ProcessRef Find(pid_t pid) const;

  const ProcessRef& First() const { return first_; }

  // Oldest first. A copy, so the tree may change while it is walked.
  std::vector<ProcessRef> All() const;
  bool Empty() const { return living_.empty(); }
  std::uint64_t Births() const { return births_; }

  // The sessions whose processes live, oldest first.
  std::vector<std::shared_ptr<Session>>& Sessions() { return sessions_; }

  // The process that runs the innermost test, or else the worker's first.
  ProcessRef Speaker() const;

  // Reads the processor time and the memory of each. In a large tree only every other call does.
  void Sample();

  // Keeps `orphaned` true for the processes that ask for a signal when their parent thread ends.
  void NoteParentDeathSignal(const ProcessRef& process, int signal);
  void NoteThreadEnd(pid_t tid);

  // SIGKILL to a process group also ends members that are too young to be in the tree yet.
  void NoteGroupKill(pid_t group, const pb::Sender& sender);

  // Empty when the filter saw no SIGKILL that could have reached the process.
  std::optional<pb::Sender> SenderOfSigkill(const TrackedProcess& process) const;

 private:
  const AgentLink& clock_;
  std::map<pid_t, ProcessRef> living_;
  ProcessRef first_;
  std::uint64_t births_ = 0;
  std::uint64_t samples_ = 0;
  std::vector<std::shared_ptr<Session>> sessions_;
  std::map<pid_t, SentSignal> group_kills_;  // The recent ones, by group.
  std::map<pid_t, ProcessRef> tied_to_parent_;
};

}  // namespace rankwatch
