#pragma once

#include <sys/types.h>

#include <csignal>
#include <deque>
#include <map>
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
// system calls. Whoever needs a thread to stand still calls Hold, which collects its stop and
// leaves it to be handled, and resumed, by the next HandleWaits like any other. The witness is a
// subreaper, so the same loop reaps the processes that are not traced.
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
    // The process is about to start another.
    virtual void OnFork() = 0;
    // The process is stopped before the first instruction of a new program.
    virtual void OnExec(const TrackedProcess& process) = 0;
  };

  Tracer(ProcessTree& tree, Observer& observer) : tree_(tree), observer_(observer) {}

  // Attaches to one thread; false, with errno set, when that is refused.
  static bool Seize(pid_t tid);
  // Tells of a thread that was seized.
  void Follow(const ProcessRef& process, pid_t tid);

  // Handles the stops and deaths that are waiting, up to a bound. Never blocks.
  void HandleWaits();
  bool HasWork() const { return !deferred_.empty() || more_waiting_; }
  // Whether the last HandleWaits found that no child or tracee is left.
  bool Childless() const { return childless_; }

  // Stops the process's threads, or one of them, and returns those that stand still. A thread that
  // sleeps in the kernel beyond a short wait is left out.
  std::vector<pid_t> Hold(const TrackedProcess& process, pid_t only = 0);

  // Null for a thread that is not traced.
  ProcessRef ProcessOf(pid_t tid) const;
  bool Follows(pid_t tid) const;

  // Lets a process go, so that `tracer` can attach. Reclaim takes it back once that one has ended.
  void Release(const ProcessRef& process, pid_t tracer);
  void Reclaim();
  // Takes it back now. False when it cannot be seized.
  bool TakeBack(const ProcessRef& process);

  struct SameCall {
    double seconds = 0;
    bool proven = false;
  };

  // For how long a held thread has stayed in the call that returns to `address`; 0 for no call.
  SameCall WatchReturn(pid_t tid, std::uint64_t address);

 private:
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

  // As waitpid for any child or tracee, without blocking.
  pid_t TakeWait(int& word);
  void Handle(pid_t tid, WaitStatus status);
  void HandleEnd(pid_t tid, WaitStatus status);
  void HandleEvent(pid_t tid, Thread& thread, WaitStatus status);
  static void HandleSyscallStop(pid_t tid, Thread& thread);
  // Returns the signal to deliver.
  int HandleSignal(pid_t tid, Thread& thread);
  void AdoptChild(const Thread& parent, pid_t parent_tid, pid_t child, bool maybe_thread);
  bool SeizeAgain(const ProcessRef& process);
  void AdoptEarly(pid_t tid);
  static void Continue(pid_t tid, Thread& thread, int signal);
  // Continues the thread, or lets it go if its process is being released.
  void Resume(pid_t tid, int signal);

  ProcessTree& tree_;
  Observer& observer_;
  std::map<pid_t, Thread> threads_;
  std::map<pid_t, ReturnWatch> watches_;
  std::deque<std::pair<pid_t, WaitStatus>> deferred_;
  std::set<pid_t> early_;  // Children that stopped before their parent told of them.
  std::map<ProcessRef, pid_t> released_;
  std::set<pid_t> releasing_;
  bool more_waiting_ = false;
  bool childless_ = false;
  bool names_tracer_ = OnlyAncestorsMayRead();
};

}  // namespace rankwatch
