#pragma once

#include <optional>
#include <set>

#include "proto/control.pb.h"
#include "runner/cluster/jobs/test_ledger.h"

namespace rankwatch {

// Decides which tests a job launches next, from its ledger and from how its launches went.
class LaunchPolicy {
 public:
  struct Choice {
    pb::WorkerSpec spec;
    pb::GangStarted gang;  // Only which retry it is, and which fixtures are given up.
    std::set<std::string> hosts_to_avoid;
  };

  virtual ~LaunchPolicy() = default;

  // `spec` is that of a launch of all the job's tests. Empty when the job is finished.
  virtual std::optional<Choice> Next(const TestLedger& ledger, pb::WorkerSpec spec) const = 0;

  // Takes a launch that has ended, once the ledger has.
  virtual void Note(const GangRecord& gang, const GangResults& results,
                    const TestLedger::Change& change) = 0;
};

// Runs each test once, and each red one again as often as the entry allows.
//
// Another launch follows only for a retry, or if the last one settled something (a test, or a file
// that dies in collection) and either ended before its time or had failures that are all forgiven.
// So no crash can make a job loop. A worker that was lost before it settled anything is replaced
// twice at most, and one more launch reports the coverage that a last worker died with.
class EachTestOnce : public LaunchPolicy {
 public:
  // With `only_retries` no test gets a first try. `entry` must outlive this.
  EachTestOnce(const pb::Entry& entry, bool only_retries)
      : entry_(entry), exhausted_(only_retries) {}

  std::optional<Choice> Next(const TestLedger& ledger, pb::WorkerSpec spec) const override;
  void Note(const GangRecord& gang, const GangResults& results,
            const TestLedger::Change& change) override;

 private:
  bool HasFirstTries(const TestLedger& ledger) const;

  const pb::Entry& entry_;
  bool exhausted_;          // Another launch would bring no first try.
  bool held_back_ = false;  // Unless its failures, which may have stopped the last, are forgiven.
  int fruitless_ = 0;       // Launches in a row that were lost before they settled anything.
  bool owes_coverage_ = false;
  std::set<std::string>
      of_gpu_;            // The tests that faulted or waited on a GPU. Their retries get dumps.
  int max_failures_ = 0;  // As pytest's -x sets it.
};

}  // namespace rankwatch
