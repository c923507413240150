#pragma once

#include <memory>
#include <optional>

#include "runner/cluster/jobs/launch_policy.h"
#include "runner/verdict/results/verdict.h"

namespace rankwatch {

// One share of an entry's tests, and the launches that it takes to run them. It has no clock and
// does no I/O.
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
  bool Started() const { return ledger_.Tests().launches > 0; }

  // Until it is finished, TakeLaunch and Conclude are called in turn.
  bool Finished() const { return !next_; }
  Launch TakeLaunch();
  // Those that the next launch should not run on, if there are others.
  const std::set<std::string>& HostsToAvoid() const { return next_.value().hosts_to_avoid; }
  void Conclude(const GangRecord& gang, const GangResults& results);

  // Whether tests were cut short by a lost agent. A resumed run tries them again.
  bool LeftTestsBehind() const { return left_tests_behind_; }

 private:
  pb::WorkerSpec GangSpec() const;

  const pb::Plan& plan_;
  const pb::Entry& entry_;
  int index_;
  int round_;
  TestLedger ledger_{entry_};
  std::unique_ptr<LaunchPolicy> policy_;
  std::optional<LaunchPolicy::Choice> next_;
  bool left_tests_behind_ = false;
};

}  // namespace rankwatch
