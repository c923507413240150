#pragma once

#include <climits>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "proto/journal.pb.h"
#include "runner/verdict/record/evidence.h"
#include "runner/verdict/record/test_names.h"

namespace rankwatch {

using TestChain = google::protobuf::RepeatedPtrField<std::string>;  // Outermost first.

constexpr double Seconds(std::int64_t nanoseconds) {
  return static_cast<double>(nanoseconds) / 1e9;
}

struct WorkerRecord {
  pb::WorkerStarted start;
  std::optional<pb::WorkerEnded> end;
  std::int64_t ended_at = 0;
  std::optional<int> session_status;  // Set when the framework ended in its orderly way.
  bool heard = false;                 // The framework has reported something.
  bool at_gate = false;
  std::vector<std::string> nearest;  // As in pb::SessionFinished.
  std::multiset<std::string> running;
};

// One of the run's own tests, over all ranks of a gang.
struct TestRecord {
  std::int64_t started = 0;
  int unfinished = 0;
  std::map<int, pb::TestFinished::Result> results;  // By worker.
  std::map<int, const pb::Event*> failures;         // The first of each worker.
  double duration_s = 0;
  std::string skip_reason;
  std::map<int, std::string> outputs;  // By worker.

  // The earliest; null when there is none.
  const pb::Event* FirstFailure() const;
};

// The events of one gang, sorted by what they tell. Each worker's must be added in order; how those
// of different workers interleave makes no difference.
class GangRecord {
 public:
  GangRecord() = default;
  GangRecord(const GangRecord&) = delete;
  GangRecord& operator=(const GangRecord&) = delete;

  void Add(pb::Event event);

  const WorkerRecord& Worker(int worker) const;
  const TestRecord* Test(const std::string& id) const;

  // The process's own rank, or else its worker's.
  int RankOf(int worker, const pb::Process& process) const;

  // The test that ran at `time`; empty if none did. For processes outside every rank's tree.
  std::string TestAt(std::int64_t time) const;

  // Whether every rank has finished the test, or none will any more.
  bool IsSettled(const TestRecord& test) const;

  pb::GangStarted start;
  std::int64_t earliest = INT64_MAX;
  std::int64_t latest = 0;
  bool ended = false;
  bool cut_short = false;
  bool has_gaps = false;  // Some of its events may be lost.
  // From this time on, what befell the gang was the doing of an interruption or a lost agent.
  std::optional<std::int64_t> cut_at;

  std::map<int, WorkerRecord> workers;
  pb::SessionStarted session;  // Of the first worker that has one, like `max_failures`.
  bool collected = false;
  int max_failures = 0;
  TestNames names;
  std::unordered_map<std::string, TestRecord> tests;
  std::unordered_map<std::string, pb::Excuse> excused;
  Evidence evidence;  // All but the ordinary course of tests.

 private:
  void Collect(const pb::Event& event);
  void Excuse(const pb::Event& event);
  TestRecord& Enter(int worker, const std::string& id);
  void Start(const pb::Event& event);
  void Finish(const pb::Event& event);

  int session_of_ = INT_MAX;
  int max_failures_of_ = INT_MAX;
  std::map<std::int64_t, std::string> starts_;
};

}  // namespace rankwatch
