#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "runner/exec/exec_writer.h"
#include "runner/exec/signal_relay.h"
#include "runner/run_folder/run_log.h"
#include "runner/run_folder/screen.h"
#include "runner/spawn/local_redactor.h"
#include "runner/spawn/startup_state.h"
#include "runner/spawn/witness_process.h"

namespace rankwatch {

// `rankwatch exec`: watches one command as it is, and says nothing unless there is a finding. Under
// a launcher each rank keeps a journal of its own in the one run folder.
class ExecLoop {
 public:
  ExecLoop(pb::Plan plan, const std::optional<std::filesystem::path>& out, const Screen& screen);

  // The command's status as a shell gives it. In place of 0 that is 1 if there is an error finding,
  // and 3 if a report that somebody may want could not be written. If the command died of the
  // terminal's SIGINT, so does this process.
  int Run();

 private:
  void Begin();
  pb::WorkerSpec Spec() const;
  void Hear(const pb::Notice& notice);
  void EndIfStalled();
  void RecordEnd();
  // Returns whether there were any.
  bool ShowFindings(const pb::Report& report) const;
  int StatusOf(const pb::Report& report, bool report_lost) const;

  Redactor redactor_ = LocalRedactor();
  pb::Plan plan_;
  const Screen& screen_;
  StartupState startup_;
  SignalRelay relay_;
  ExecWriter writer_;
  bool folder_is_wanted_;  // Even when there is nothing to tell.
  std::optional<WitnessProcess> witness_;
  std::optional<RunLog> log_;  // Opened once the secrets are known.
  pb::WorkerEnded end_;
  std::set<pid_t> own_deaths_;
  double quiet_s_ = 0;  // As of the last Standstill.
  bool launched_ = false;
  bool timed_out_ = false;
};

}  // namespace rankwatch
