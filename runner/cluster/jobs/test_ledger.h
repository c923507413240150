#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "runner/framework/job_tests.h"
#include "runner/verdict/results/gang_results.h"

namespace rankwatch {

// Keeps the books of one job: which tests are known, done and red, and which have a try left. What
// to launch next is left to a LaunchPolicy.
class TestLedger {
 public:
  // What one launch has changed.
  struct Change {
    bool settled = false;        // A test has its first result, or a file is known to be fatal.
    bool was_collected = false;  // The tests were known before it.
    bool fewer_pending = false;  // Or more fatal files.
    bool found_tests = false;    // A script has started a further session.
  };

  struct Retry {
    std::string test;
    int attempt = 0;  // 1 for the first retry.
  };

  // `entry` must outlive this.
  explicit TestLedger(const pb::Entry& entry) : entry_(entry) {}

  // Takes a gang of an earlier attempt of the run. What an interruption cut short stays pending.
  void Resume(const GangRecord& gang, GangResults results);

  // Takes a launch that has ended. One with an attempt was for NextRetry.
  Change Apply(const GangRecord& gang, const GangResults& results);

  void DropRetries() { retries_.clear(); }

  const JobTests& Tests() const { return tests_; }
  // True too while the tests are not known.
  bool AnyPending() const;
  std::optional<Retry> NextRetry() const;
  int RedCount() const { return static_cast<int>(red_.size()); }

 private:
  // Returns whether anything was settled that had not been.
  bool Settle(const GangRecord& gang, const GangResults& results, bool skip_interrupted);
  // Takes in the tests of a script's further sessions. Returns whether there were any.
  bool Learn(const GangRecord& gang);
  size_t CountPending() const;

  const pb::Entry& entry_;
  JobTests tests_;
  std::set<std::string> red_;
  std::map<std::string, int> retries_;  // So far, of each red test that has a try left.
};

}  // namespace rankwatch
