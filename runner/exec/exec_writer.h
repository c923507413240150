#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runner/journal/journal.h"
#include "runner/os/clock.h"
#include "runner/run_folder/run_folder.h"
#include "runner/spawn/startup_state.h"

namespace rankwatch {

// Takes the events of one rank of `exec` to its journal, and all ranks' journals to the reports.
//
// Once the command runs, a folder that cannot be written is no reason to harm it. What is unwritten
// is kept and tried again, and only Finish tells whether that has failed for good.
class ExecWriter {
 public:
  struct Outcome {
    pb::Report report;
    std::string trouble;  // Why the folder lacks it; it then covers this rank alone.
  };

  // Throws when there is no folder to be had.
  ExecWriter(const std::optional<std::filesystem::path>& out, const StartupState& startup);

  const RunFolder& Folder() const { return folder_; }

  // The run's clock less this node's monotonic clock.
  Nanos ClockOffset() const { return clock_offset_; }
  Nanos Now() const { return MonotonicNow() + clock_offset_; }

  void Record(pb::Event event);

  // Writes everything now, or throws.
  pb::Report WriteReports();

  // Call after each batch of events, and again soon while the reports are stale. Writes the
  // journal, and from time to time the reports.
  void Flush();

  // Whether no rank has made progress for this long, as their journals have it.
  bool AreAllStalled(double limit_s);

  Outcome Finish();

 private:
  int ranks_;
  RunFolder folder_;
  JournalWriter journal_;
  Nanos clock_offset_;
  Verdict own_;
  Nanos next_reports_ = 0;
  Nanos next_stall_check_ = 0;
  bool reports_stale_ = false;
};

}  // namespace rankwatch
