#pragma once

#include <sys/types.h>

#include <csignal>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "runner/os/process/wait_status.h"
#include "runner/witness/model/process_tree.h"
#include "runner/witness/trace/syscall_restarter.h"

namespace rankwatch {

// Whether Yama keeps all but its ancestors from a process's memory, as on Ubuntu. py-spy is the
// witness's child, so each process must then name the witness, which admits its descendants too.
bool OnlyAncestorsMayRead();

// The only caller of waitpid for a worker's tree, and the one that attaches, stops and resumes.
//
// Every thread is seized, and stops only to fork, execute, exit or take a signal: never at ordinary
// system calls. Collect takes the stops, and Dispatch tells of them and resumes the threads, so the
// caller can read in between what the threads wrote before they stopped. Whoever needs a thread to
// stand still calls Hold, which leaves its stop for the next Collect like any other. The witness is
// a subreaper, so the same loop reaps the processes that are not traced.
class Tracer {
 public:
  class Observer {
   public:
    virtual ~Observer() = default;
    // The thread is stopped, and no handler has run. Returns the signal to deliver.
    virtual int OnSignal(TrackedProcess& process, pid_t tid, const siginfo_t& info) = 0;
    // The thread is stopped on its way out, and the process's memory is intact.
    virtual void OnExitStop(TrackedProcess& process, pid_t tid, WaitStatus status) = 0;
    // The process is gone. It leaves the tree after this.
    virtual void OnReaped(TrackedProcess& process, WaitStatus status) = 0;
    // The process has been stopped by `process.stop_signal`.
    virtual void OnJobStop(TrackedProcess& process) = 0;

    // The process is stopped before the first instruction of a new program.
    virtual void OnExec(TrackedProcess& process) = 0;
  };

  explicit Tracer(ProcessTree& tree) : tree_(tree) {}

  // Attaches to one thread; false, with errno set, when that is refused.
  static bool Seize(pid_t tid);
  // Tells of a thread that was seized.
  void Follow(const ProcessRef& process, pid_t tid);

  // Takes the stops that are waiting, up to a bound or to the first process that has ended. That
  // one is not reaped yet, so its parent cannot move on before it is dispatched. True if there is a
  // fork, a signal or a process's end among them. Never blocks.
  bool Collect();
  // Handles what the last Collect took.
  void Dispatch(Observer& observer);
  // Collects and dispatches, one by one, the stops that belong to no test, such as a thread's
  // start. It ends at the first other, and does nothing while Dispatch has work.
  void PassRoutineStops(Observer& observer);
  // Whether to collect again without waiting for SIGCHLD.
  bool HasWork() const { return !waiting_.empty() || more_waiting_ || !releasing_.empty(); }
  // Whether the last Collect found that no child or tracee is left.
  bool Childless() const { return childless_; }

  // Stops the process's threads, or one of them, and returns those that stand still. A thread that
  // sleeps in the kernel beyond a short wait is left out.
  std::vector<pid_t> Hold(const TrackedProcess& process, pid_t only = 0);

  // Lets a held thread run until it enters or leaves a system call, or takes a signal, which it
  // then never gets. Only for a process that is about to be killed. Returns kSyscallStop or the
  // signal, and 0 if the thread has computed for long, sleeps, or has stopped for another reason.
  int Advance(pid_t tid);
  static constexpr int kSyscallStop = SIGTRAP | 0x80;

  // Null for a thread that is not traced.
  ProcessRef ProcessOf(pid_t tid) const;
  bool Follows(pid_t tid) const;

  // Lets a process go, so that `tracer` can attach. That takes the next Dispatch or a few, for
  // which time IsReleasing is true. Reclaim takes it back once `tracer` has ended.
  void Release(const ProcessRef& process, pid_t tracer);
  bool IsReleasing(const ProcessRef& process) const { return releasing_.contains(process); }
  void Reclaim();
  // Takes it back now. False when it cannot be seized.
  bool TakeBack(const ProcessRef& process);
  // Follows the process of a thread that nobody traces, unless it has been released.
  void SeizeUnclaimed(pid_t tid);

  struct SameCall {
    double seconds = 0;
    bool proven = false;
  };

  // For how long a held thread has stayed in the call that returns to `address`; 0 for no call.
  SameCall WatchReturn(pid_t tid, std::uint64_t address);

 private:
  struct Stop {
    WaitStatus status;
    int message = 0;  // Of its event.
    siginfo_t info{};
  };

  struct Thread {
    ProcessRef process;
    bool stopped = false;
    bool exiting = false;      // Past its exit stop: it will never stop again.
    bool newborn = false;      // The first thread of a new process, before its first stop.
    bool interrupted = false;  // By Hold, and its stop for that has not come yet.
    SyscallRestarter repair;
  };

  struct ReturnWatch {
    std::uint64_t address = 0;
    Nanos since = 0;
    bool armed = false;
  };

  using Wait = std::pair<pid_t, WaitStatus>;

  // Keeps what waitpid has for the thread, without blocking. False while it has nothing yet.
  bool TakeWait(pid_t tid);
  bool HasStopWaiting(pid_t tid) const;
  // What waitpid would give next, which is left there. An end has the status 0.
  std::optional<Wait> Peek();
  bool IsRoutine(const Wait& wait) const;
  void Reap(pid_t pid, Observer& observer);
  static std::optional<Stop> ReadStop(pid_t tid, WaitStatus status);
  void Handle(pid_t tid, WaitStatus status, Observer& observer);
  void HandleEnd(pid_t tid, WaitStatus status, Observer& observer);
  void HandleEvent(pid_t tid, Thread& thread, const Stop& stop, Observer& observer);
  static void HandleSyscallStop(pid_t tid, Thread& thread);
  // Returns the signal to deliver.
  int HandleSignal(pid_t tid, Thread& thread, const siginfo_t& info, Observer& observer);
  void AdoptChild(const Thread& parent, pid_t parent_tid, pid_t child, bool maybe_thread);
  void NoteFork(const TrackedProcess& parent, pid_t child);
  bool SeizeAgain(const ProcessRef& process);
  void AdoptEarly(pid_t tid);
  static void Continue(pid_t tid, Thread& thread, int signal);
  // Continues the thread, or lets it go if its process is being released.
  void Resume(pid_t tid, int signal);

  ProcessTree& tree_;

  std::map<pid_t, Thread> threads_;
  std::map<pid_t, ReturnWatch> watches_;
  std::deque<Wait> waiting_;  // Taken from the kernel, and not handled yet.
  size_t collected_ = 0;      // How many of them the last Collect saw.
  pid_t ended_ = 0;           // The process that it left unreaped.
  std::set<pid_t> early_;     // Children that stopped before their parent told of them.
  std::map<ProcessRef, pid_t> released_;
  std::set<ProcessRef> releasing_;
  bool more_waiting_ = false;
  bool childless_ = false;
  bool names_tracer_ = OnlyAncestorsMayRead();
};

}  // namespace rankwatch
