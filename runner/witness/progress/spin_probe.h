#pragma once
#include <cstdint>
#include <map>
#include <optional>

#include "runner/witness/snapshot/process_snapshotter.h"

namespace rankwatch {

// Tells a process that uses a processor only to wait from one that computes. It stops the busy
// threads of a traced process for a moment.
//
// A thread spins if it stays in one call of MPI, NCCL or CUDA, if it asks them whether something
// has come, or if it never sleeps and keeps yielding, polling, or reading an engine's queue.
class SpinProbe {
 public:
  enum class Result {
    kComputes,
    kNewCall,  // It has got on, and may spin from here.
    kUnsure,
    kSpins,
  };

  SpinProbe(Tracer& tracer, ProcessSnapshotter& snapshotter)
      : tracer_(tracer), snapshotter_(snapshotter) {}

  // One look is not enough: after kNewCall or kUnsure, ask again soon.
  Result Examine(const TrackedProcess& process);
  void Forget() { usages_.clear(); }

 private:
  struct Usage {
    Nanos time = 0;
    double cpu_s = 0;
    double system_s = 0;
    std::uint64_t faults = 0;
    std::uint64_t sleeps = 0;
  };
  // A Usage's growth in a second.
  struct Rates {
    double cpu = 0;
    double system_share = 0;  // Of its processor time.
    double faults = 0;
    double sleeps = 0;
  };

  std::optional<Rates> TakeRates(pid_t pid, pid_t tid);
  Result ExamineThread(const TrackedProcess& process, pid_t tid, const Rates& rates);
  bool ReadsQueue(const TrackedProcess& process, pid_t tid) const;
  std::optional<Result> ExamineCall(const TrackedProcess& process, pid_t tid,
                                    std::uint64_t address);

  Tracer& tracer_;
  ProcessSnapshotter& snapshotter_;
  std::map<pid_t, Usage> usages_;  // By thread.
};

}  // namespace rankwatch
