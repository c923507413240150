#pragma once

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>
#include <climits>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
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

// The tests whose evidence alone is to be judged; "" stands for what happened outside any. Empty
// for the whole gang.
using Focus = std::optional<std::set<std::string>>;

struct WorkerRecord {
  pb::WorkerStarted start;
  std::optional<pb::WorkerEnded> end;
  std::int64_t ended_at = 0;
  std::optional<int> session_status;  // Set when the framework ended in its orderly way.
  bool heard = false;                 // The framework has reported something.
  bool at_gate = false;
  bool broken_off = false;                  // As in pb::SessionFinished, like `nearest`.
  std::vector<pb::CoverageCheck> coverage;  // Of each session that had one.
  std::vector<std::string> nearest;
  std::optional<std::string> stood_aside;  // Why.
  std::multiset<std::string> running;
  // Of the last Standstill: its length, 0 if it is over, and when it began.
  double quiet_s = 0;
  std::int64_t quiet_since = 0;
};

// One of the run's own tests, over all ranks of a gang.
struct TestRecord {
  // What most tests lack.
  struct Details {
    boost::container::flat_map<int, const pb::Event*> failures;  // The first of each worker.
    std::string skip_reason;
    bool expected_cuda_error = false;
    boost::container::flat_map<int, std::string> outputs;  // By worker.
    std::map<int, pb::TestFinished> extras;  // By worker, where it has more than a result.
  };

  std::int64_t started = 0;
  int unfinished = 0;
  int delegate = 0;  // As in pb::TestStarted.
  boost::container::small_flat_map<int, pb::TestFinished::Result, 1> results;  // By worker.
  double duration_s = 0;
  std::shared_ptr<Details> details;  // Null while all are empty. A copy shares them.

  const Details& ReadDetails() const;
  Details& EditDetails();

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

  void Add(const pb::Event& event);

  const WorkerRecord& Worker(int worker) const;
  const TestRecord* Test(std::string_view id) const;
  // Adds it if it is new.
  TestRecord& Enter(int worker, const std::string& id);

  // The process's own rank, or else its worker's.
  int RankOf(int worker, const pb::Process& process) const;

  // Whether that number means anything.
  bool HasRank(const pb::Process& process) const { return process.has_rank() || start.ranks() > 1; }

  // The rank whose failure this is, if a launcher in the command started it and it has been seen.
  std::optional<int> LaunchedRank(const pb::Event& failure) const;

  // The test that ran at `time`; empty if none did. For processes outside every rank's tree.
  std::string TestAt(std::int64_t time) const;

  // What happened while the test ran. For a name that never started, what happened outside any.
  Evidence::Events EvidenceOf(const std::string& id) const;

  // The tests that the first rank started, each once and in their order. See pb::TestStarted.
  std::vector<std::string> TestsOfProcess(int delegate) const;

  // Whether each rank's framework ended by its own decision.
  bool EndedInOrder() const;
  bool StoodAside() const;

  // Since when no living worker has made progress. Empty unless each has told of `least_s` or more.
  std::optional<std::int64_t> StalledSince(double least_s) const;

  // Whether every rank has finished the test, or none will any more.
  bool IsSettled(const TestRecord& test) const;

  pb::GangStarted start;
  std::int64_t earliest = INT64_MAX;
  std::int64_t latest = 0;
  int resumption = 0;  // How often the run had been resumed when it started.
  bool ended = false;
  bool cut_short = false;
  bool has_gaps = false;  // Some of its events may be lost.
  // From this time on, what befell the gang was the doing of an interruption or a lost agent.
  std::optional<std::int64_t> cut_at;

  std::map<int, WorkerRecord> workers;
  pb::SessionStarted session;  // Of the first worker that has one, like `max_failures`.
  bool collected = false;
  int max_failures = 0;
  int told_before = 0;  // As in pb::TestsCollected, like the next.
  bool chosen_by_plugin = false;
  std::map<int, std::string> divisions;  // By worker: that of its first session.
  TestNames names;
  std::deque<TestRecord> tests;  // Those that have started, failed or finished.
  std::unordered_map<std::string, pb::Excuse> excused;
  std::unordered_map<std::string, std::string> given_up;  // By test: its fixture's key.
  // By worker and fixture: the first few ends of its processes.
  std::map<std::pair<int, std::string>, std::vector<const pb::Event*>> fixture_ends;

  // By worker and number, without those that were withdrawn.
  std::map<std::pair<int, int>, pb::Event> left_behind;
  Evidence evidence;  // All but the ordinary course of tests.

 private:
  void Collect(const pb::Event& event);
  void Excuse(const pb::Event& event);
  void Start(const pb::Event& event);
  void Finish(const pb::Event& event);
  void StandAside(const pb::Event& event);
  void Index(const pb::Event& kept);

  std::map<std::pair<int, int>, int> launched_ranks_;  // By worker and pid.
  int session_of_ = INT_MAX;
  int max_failures_of_ = INT_MAX;
  boost::container::flat_multimap<std::int64_t, size_t> starts_;  // Numbers in `names`.
  // By such a number: a position in `tests`, from 1. 0 is none.
  std::vector<std::uint32_t> positions_;
};

}  // namespace rankwatch
