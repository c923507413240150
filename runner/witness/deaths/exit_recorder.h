#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runner/witness/deaths/core_keeper.h"
#include "runner/witness/deaths/exit_inspector.h"

namespace rankwatch {

// Decides when the end of a process is examined and whether it is recorded, not what it means:
// ordinary exits get nothing, failures and clean-ups a line, and deaths a snapshot.
class ExitRecorder {
 public:
  ExitRecorder(ExitInspector& inspector, const ExitInspector::Parts& parts)
      : inspector_(inspector), parts_(parts), cores_(parts_.spec) {}

  // As Tracer::Observer describes them. The status of a process that was not traced may be lost.
  void OnSignal(TrackedProcess& process, pid_t tid, const siginfo_t& info);
  void OnExitStop(TrackedProcess& process, pid_t tid, WaitStatus status);
  void OnGone(TrackedProcess& process, std::optional<WaitStatus> status);

  // Prepares the ending that the signal which has just arrived would bring, handler or none. False
  // when that would be no death, or one that GoogleTest expects.
  bool Foresee(TrackedProcess& process, int signal);

  // Records the crashes of which faulthandler's traceback is the only trace.
  void RecordUnseenCrashes(const TrackedProcess& below);

 private:
  void AddCore(const std::filesystem::path& directory, pb::Ending& ending) const;
  void Record(pb::Ending ending, Nanos time, bool matters);

  ExitInspector& inspector_;
  ExitInspector::Parts parts_;
  CoreKeeper cores_;
  std::string counted_test_;
  // In `counted_test_`.
  int plain_endings_ = 0;
  int telling_endings_ = 0;
};

}  // namespace rankwatch
