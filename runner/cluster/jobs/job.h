#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "proto/control.pb.h"
#include "runner/verdict/results/verdict.h"

namespace rankwatch {

// One share of an entry's tests, and the launches that it takes to run each of them once, and each
// red one again as often as the entry allows.
//
// Another launch follows only for a retry, or if the last one settled something (a test, or a file
// that dies in collection) and either ended before its time or had failures that are all forgiven.
// So no crash can make a job loop.
class Job {
 public:
  struct Launch {
    pb::GangStarted gang;
    pb::WorkerSpec spec;
  };

  // Outside `stress` the round is 0, and tests that `verdict` has a result for are left out. `plan`
  // and `entry` must outlive this.
  Job(const pb::Plan& plan, const pb::Entry& entry, int index, int round, const Verdict& verdict);

  const pb::Entry& Entry() const { return entry_; }
  int Index() const { return index_; }
  int Round() const { return round_; }
  bool Started() const { return launches_ > 0; }

  bool Finished() const { return !NextRetry() && !HasFirstTries(); }
  Launch NextLaunch() const;

  // Whether tests were cut short by a lost agent. A resumed run tries them again.
  bool LeftTestsBehind() const { return left_tests_behind_; }

  // Takes the outcome of the launch that NextLaunch gave.
  void Conclude(const GangRecord& gang, const GangResults& results);

 private:
  // Null when no red test has a try left.
  const std::string* NextRetry() const;
  bool HasFirstTries() const;
  bool OneByOne() const;
  pb::WorkerSpec GangSpec() const;
  void SelectRetry(const std::string& test, pb::WorkerSpec& spec) const;
  void SelectFirstTries(pb::WorkerSpec& spec) const;

  // Returns whether anything was settled that had not been.
  bool Settle(const GangRecord& gang, const GangResults& results, bool skip_interrupted);
  // Takes in the tests of a script's further sessions. Returns whether there were any.
  bool Learn(const GangRecord& gang);
  bool IsPending(const pb::TestName& test) const;
  std::vector<pb::TestName> Pending() const;

  const pb::Plan& plan_;
  const pb::Entry& entry_;
  int index_;
  int round_;
  bool exhausted_ = false;  // Another launch would bring no first try.
  bool held_back_ = false;  // Unless its failures, which may have stopped the last, are forgiven.
  bool resumed_ = false;
  bool left_tests_behind_ = false;
  bool collected_ = false;
  std::vector<pb::TestName> tests_;
  std::set<std::string> done_;
  std::set<std::string> fatal_collectors_;
  std::set<std::string> red_;
  std::map<std::string, int> retries_;  // So far, of each red test that has a try left.
  int max_failures_ = 0;
  int launches_ = 0;
};

}  // namespace rankwatch
