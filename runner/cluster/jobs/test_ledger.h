#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runner/cluster/jobs/fixture_deaths.h"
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
    bool found_fatal_file = false;
    bool found_tests = false;  // A script has started a further session.
  };

  struct Retry {
    std::vector<std::string> tests;  // In their order.
    int attempt = 0;                 // 1 for the first retry.
    bool provisional = false;        // As in pb::GangStarted, like the next.
    std::vector<std::string> confirms;
    std::set<std::string> hosts_to_avoid;
  };

  // `entry` must outlive this.
  explicit TestLedger(const pb::Entry& entry) : entry_(entry) {}

  // Takes a gang of an earlier attempt of the run. What an interruption cut short stays pending.
  void Resume(const GangRecord& gang, GangResults results);

  // Takes a launch that has ended. One with an attempt was for NextRetry.
  Change Apply(const GangRecord& gang, const GangResults& results);

  void DropRetries() { retries_.clear(); }

  // Whether the gangs that Resume was given have left no test without a result.
  bool HasResumedAll() const;

  const JobTests& Tests() const { return tests_; }
  // True too while the tests are not known.
  bool AnyPending() const;
  // Each red test runs alone first. Those that had died and now pass are then run once more, behind
  // the tests that came before them, in one launch for each worker that they died in. Those that
  // follow from one finding run together, unless their fixture is given up.
  std::optional<Retry> NextRetry() const;
  std::map<std::string, std::string> GivenUp() const { return fixture_deaths_.GivenUp(red_); }
  int RedCount() const { return static_cast<int>(red_.size()); }

 private:
  using Order = std::shared_ptr<const std::vector<std::string>>;

  // A red test that has a try left.
  struct Due {
    int tries = 0;  // The retries so far.
    Order order;    // For a death behind other tests: those of its process, it among them.
    bool passed_alone = false;
    std::string follows;          // As in pb::TestResult.
    std::set<std::string> hosts;  // Where it has failed, if that may be the node's doing.

    std::pair<int, bool> Progress() const { return {tries, passed_alone}; }
  };

  // Takes one result of a test that may be tried again. `orders` are the gang's, by delegate.
  void BookTry(const GangRecord& gang, const pb::TestResult& test, std::map<int, Order>& orders);

  // Returns whether anything was settled that had not been.
  bool Settle(const GangRecord& gang, const GangResults& results, bool skip_interrupted);
  // Takes in the tests that are not known, as those of a script's further sessions. Returns whether
  // there were any.
  bool Learn(const GangRecord& gang);
  size_t CountPending() const;
  std::optional<Retry> RetryOfFollowers() const;

  const pb::Entry& entry_;
  JobTests tests_;
  std::set<std::string> red_;
  FixtureDeaths fixture_deaths_;
  std::map<std::string, Due> retries_;
  std::set<std::string> untried_;    // By the gangs of Resume, when they had ended.
  bool resumed_collection_ = false;  // One of those has told of the tests.
};

}  // namespace rankwatch
