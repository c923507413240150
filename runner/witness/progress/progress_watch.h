#pragma once
#include <map>
#include <optional>

#include "runner/witness/progress/activity.h"
#include "runner/witness/progress/novelty.h"
#include "runner/witness/progress/spin_probe.h"
#include "runner/witness/progress/traffic.h"
#include "runner/witness/sessions/session_log.h"

namespace rankwatch {

// Keeps the time since a worker's tree last made progress: it moved on to a test, printed something
// new, started a process, moved data, ran a collective or computed. When in doubt, it did.
//
// Processor time counts as computing unless SpinProbe shows otherwise. That stops threads, so it is
// used only under a stall timeout, after a death, and when a time limit draws near.
class ProgressWatch {
 public:
  struct Parts {
    const pb::WorkerSpec& spec;
    ProcessTree& tree;
    SessionLog& log;
    OutputTail& tail;
    const EvidenceSources& sources;
    Tracer& tracer;
    ProcessSnapshotter& snapshotter;
  };

  explicit ProgressWatch(const Parts& parts)
      : parts_(parts), probe_(parts.tracer, parts.snapshotter) {}

  // Call a few times a second, after the tree has been sampled. Gives what is to be recorded.
  std::optional<pb::Standstill> Tick();

  void NoteExec(TrackedProcess& process);
  void NoteDeath() { has_death_ = true; }

  double QuietS() const { return ToSeconds(parts_.log.Now() - last_progress_); }

 private:
  struct Suspicion {
    bool spins = false;
    int doubts = 0;  // Looks in a row that did not decide.
    Nanos next_look = 0;
  };

  // The stretch of time that has to be judged, if the answer matters. Otherwise 0.
  double SpanToJudgeS() const;
  void Sample(double span_s);
  bool HasPlainProgress(const Activity::Reading& reading);
  bool Computes(const ProcessRef& process, double span_s);
  std::optional<pb::Standstill> TakeNews();

  Parts parts_;
  Novelty lines_;

  Activity activity_;
  Traffic traffic_;
  SpinProbe probe_;
  std::map<ProcessRef, Suspicion> suspicions_;
  std::uint64_t session_steps_ = 0;
  std::uint64_t source_steps_ = 0;
  std::uint64_t polls_ = 0;  // The processes that were started only to poll.
  std::uint64_t other_births_ = 0;
  bool has_new_program_ = false;  // Since the last sample, and not one that polls.
  bool has_death_ = false;        // Since a session last moved on.
  // On the clock of the time limits.
  Nanos last_progress_ = 0;
  Nanos last_plain_progress_ = 0;
  Nanos last_sample_ = 0;
  Nanos last_traffic_ = 0;
  double told_s_ = 0;  // How long the standstill was when it was last told.
};

}  // namespace rankwatch
