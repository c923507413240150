#pragma once

#include <deque>
#include <set>
#include <string_view>
#include <vector>

#include "runner/journal/journal.h"
#include "runner/journal/name_store.h"
#include "runner/journal/stack_store.h"
#include "runner/os/clock.h"
#include "runner/report/terminal/progress.h"
#include "runner/run_folder/long_tests.h"
#include "runner/run_folder/output_logs.h"
#include "runner/run_folder/round_filter.h"
#include "runner/run_folder/run_folder.h"
#include "runner/run_folder/screen.h"
#include "runner/verdict/results/live_results.h"

namespace rankwatch {

// Takes a run's events and output to the journal, the verdict, the reports and the screen. Every
// method that writes throws when the run folder cannot be written, or is gone.
class RunWriter {
 public:
  // Claims the folder, and replays what it holds already.
  RunWriter(RunFolder folder, const Screen& screen);

  const RunFolder& Folder() const { return folder_; }
  const Verdict& Verdicts() const { return verdict_; }
  bool HasLastingRed() const { return live_results_.HasLastingRed(); }

  void Record(pb::Event event);
  void RecordOutput(int gang, int worker, std::string_view bytes);
  // Shows a test's output.
  void Stream(int gang, int worker, std::string_view lines);

  // Call after each batch of events. Writes the journal, and from time to time the rest.
  // `now` is on the run's clock.
  void Flush(std::int64_t now);

  // Writes everything now.
  pb::Report WriteReports();

  // Does so, and prints the summary.
  pb::Report Finish();

  // Records an AbandonmentFor, even after Finish, and writes what can still be written. It
  // throws only when the folder is gone, which is then the better reason.
  void Abandon(pb::Event abandonment);

 private:
  struct Alert {
    Nanos due = 0;
    std::string test;
    std::string text;
  };

  std::filesystem::path OutputOf(int gang, int worker) const;
  void DropOutputOfGreenRound(int gang);
  void ShowNews();
  void Show(const LiveResults::News& news);
  void ShowProgress(std::int64_t now);

  RunFolder folder_;
  Fd claim_;
  Verdict verdict_;
  JournalWriter journal_;
  StackStore stacks_;
  NameStore names_;
  RoundFilter filter_{std::bind_front(&JournalWriter::Append, &journal_)};
  LiveResults live_results_;
  std::vector<LiveResults::News> unshown_;
  std::deque<Alert> alerts_;
  Style style_;
  Progress progress_;
  bool is_log_;  // The screen is no terminal.
  LongTests long_tests_;
  OutputLogs outputs_;
  std::set<int> running_gangs_;
  Nanos started_ = MonotonicNow();
  Nanos next_progress_ = 0;
  Nanos next_reports_ = 0;
  Nanos earliest_reports_ = 0;  // For when something goes wrong.
  bool reports_stale_ = false;
};

}  // namespace rankwatch
