#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proto/report.pb.h"
#include "runner/verdict/results/entry_results.h"

namespace rankwatch {

// A fold of a run's events into its report, the same live and afterwards, and in whatever order the
// events of different workers arrive. It does no I/O. verdict.cc takes the events in;
// verdict_report.cc and verdict_unrun.cc make the report.
class Verdict {
 public:
  // A second RunStarted resumes the run, unless it is of another rank of `exec`.
  void Add(pb::Event event) { AddInPlace(event); }
  // The same with no copy. The event stays whole, with its numbers brought into bounds.
  void AddInPlace(pb::Event& event);

  // Adds a problem of the whole run, which no later event clears.
  void NoteDamage(std::string summary) { damage_.push_back(std::move(summary)); }

  // Tells that records are lost before the next event. They may be of any gang that runs now.
  void NoteGap();

  // The report as the events so far give it. It is incomplete until the run has finished.
  pb::Report Report() const;

  const pb::RunStarted& Run() const { return run_; }
  const pb::Entry& EntryOf(const GangRecord& gang) const;
  const std::map<int, GangRecord>& Gangs() const { return gangs_; }
  std::int64_t Latest() const { return latest_; }
  bool Interrupted() const { return interruption_.has_value(); }
  bool HasPassedDeadline() const {
    return interruption_ && interruption_->run_interrupted().deadline_s() > 0;
  }
  bool IsJobFinished(const std::string& entry, int job) const {
    return finished_jobs_.contains({entry, job});
  }
  // Whether some of the entry's jobs began, and yet one never told which tests are its share.
  bool HasUnknownTests(const pb::Entry& entry) const;
  const std::vector<pb::NodeFacts>& Nodes() const { return nodes_; }

  // The lines that hold on the run's platform.
  const WaiverIndex& WaiversInForce() const;

  // Cheap for a gang that has ended. Valid until the next Add.
  const GangResults& ResultsOfGang(int gang) const;

 private:
  void AddToRun(const pb::Event& event);
  void AddToGang(pb::Event& event);
  void Start(const pb::Event& event);
  void JoinExec(const pb::RunStarted& rank);
  void Finish();
  void Interrupt(const pb::Event& event);
  void File(int gang, const std::string& entry);
  void Recut(int gang);
  void ForgetResults();
  void FinishRound(const pb::RoundFinished& round);
  const std::set<int>& GangsOf(const pb::Entry& entry) const;
  // `losses` get the tests that something red has kept from running.
  void AddEntry(const pb::Entry& entry, pb::Report& report, std::vector<pb::Problem>& losses) const;
  void AddCoverage(const pb::Entry& entry, EntryResults& results) const;
  std::string WhatIsLost(const pb::Entry& entry, const EntryResults& results) const;
  bool IsMadeUpFor(int gang) const;
  std::vector<pb::Problem> AddUnstarted(const pb::Entry& entry, EntryResults& results) const;
  int AddUnfound(const pb::Entry& entry, EntryResults& results) const;
  std::string DeathAtStartUp(const pb::Entry& entry, const EntryResults& results) const;
  std::string WhatIsMissing(const pb::Entry& entry, const EntryResults& results) const;
  void AddRates(const pb::Entry& entry, pb::Report& report) const;
  void AddShard(pb::Report& report) const;
  // Whether the run has gone on to its end, and was to retry whatever a lost node cut short.
  bool OutlastsLostNodes() const;
  void AddInterruptions(pb::Report& report) const;
  void AddWitnesses(pb::Report& report) const;
  bool Finished() const { return finishes_ >= std::max(1, run_.exec_ranks()); }

  pb::RunStarted run_;
  std::int64_t started_ = 0;
  std::int64_t latest_ = 0;
  int finishes_ = 0;
  int resumptions_ = 0;
  std::vector<std::string> damage_;
  std::map<int, GangRecord> gangs_;
  std::map<int, int> gang_ends_;
  std::map<std::string, std::set<int>> gangs_of_entry_;
  std::set<int> gangs_of_attempt_;                   // Since the run was last resumed.
  std::map<std::string, pb::EntryDropped> dropped_;  // By entry; "" is the whole run.
  std::map<std::string, pb::Excuse> excused_;
  std::set<std::pair<std::string, int>> finished_jobs_;
  std::map<std::string, int> rounds_;  // Finished, by entry.
  std::set<std::pair<std::string, int>> kept_rounds_;
  std::vector<pb::NodeFacts> nodes_;
  mutable std::optional<WaiverIndex> waivers_;
  bool halted_ = false;
  bool has_gaps_ = false;
  std::optional<pb::Event> interruption_;
  std::vector<pb::Event> silences_;             // The AgentLost events.
  mutable std::map<int, GangResults> results_;  // Of the gangs that have not changed since.
};

}  // namespace rankwatch
