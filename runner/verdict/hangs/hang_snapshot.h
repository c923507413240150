// The processes of a gang at the moment of a hang.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proto/report.pb.h"
#include "runner/verdict/hangs/stack_summary.h"

namespace rankwatch {

struct ThreadView;

struct ProcessView {
  int worker = 0;
  int rank = 0;         // Its own, or else its worker's.
  pb::Process process;  // Its threads may lack their stacks: see HangSnapshot::WithStacks.
  std::vector<const StackSummary*> summaries;  // One for each thread.

  ThreadView At(int index) const;
};

// One thread of a snapshot.
struct ThreadView {
  const ProcessView* owner = nullptr;
  const pb::Thread* thread = nullptr;
  const StackSummary* summary = nullptr;

  // "a full pipe that pid 12 does not read", or empty.
  std::string WaitsOn() const;
};

class HangSnapshot {
 public:
  // Of each worker, the stacks that were taken nearest to `time`, and not before `since`.
  HangSnapshot(const GangRecord& gang, std::int64_t time, std::int64_t since);
  // Of one look at one worker, whose threads hold their own stacks. Its number and its rank are 0.
  explicit HangSnapshot(const pb::Look& look);
  HangSnapshot(const HangSnapshot&) = delete;
  HangSnapshot& operator=(const HangSnapshot&) = delete;

  const std::deque<ProcessView>& Processes() const { return processes_; }
  const std::vector<const ProcessView*>& ProcessesOf(int worker) const;
  // Those that have a rank of their own.
  const std::vector<const ProcessView*>& RankedProcesses() const { return ranked_; }
  const ProcessView* Find(int worker, int pid) const;
  const std::string& OutputOf(int worker) const;
  // The process's own last lines if they are known, or else its worker's.
  const std::string& OutputOf(const ProcessView& view) const {
    return view.process.last_output().empty() ? OutputOf(view.worker) : view.process.last_output();
  }
  // For how long no worker had made progress. Empty if that was not recorded.
  std::optional<double> QuietS() const { return quiet_s_; }

  // The process with all its stacks.
  pb::Process WithStacks(const ProcessView& view) const;

  // The thread that runs the innermost test at or below process `pid`. Empty if it was not seen.
  std::optional<ThreadView> TestThread(int worker, int pid) const;

  // The thread of a process that runs its tests, or else its main one.
  static ThreadView MainThread(const ProcessView& view);

  // Every thread, with like stacks merged: the one at `blamed` first, then those of `ranks`.
  std::vector<pb::StackGroup> Merge(const std::optional<ThreadView>& blamed,
                                    const std::vector<ThreadView>& ranks) const;

 private:
  void ListRankedProcesses();
  void Add(int worker, int rank, const pb::Process& process, int without_thread = 0);
  // Ranks that a test forked have no rank in their environment, but have one in their recorder.
  void AddRecordedRanks(const GangRecord& gang);

  StackSummaries summaries_;
  std::multimap<std::pair<int, int>, const pb::PythonDump*> dumps_;  // By worker and pid.
  std::deque<ProcessView> processes_;
  std::map<int, std::vector<const ProcessView*>> by_worker_;
  std::vector<const ProcessView*> ranked_;
  std::map<int, std::string> outputs_;
  std::optional<double> quiet_s_;
  bool has_ranks_ = false;  // The gang has several.
};

}  // namespace rankwatch
