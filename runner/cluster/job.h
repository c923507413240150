#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proto/control.pb.h"
#include "runner/verdict/verdict.h"

namespace rankwatch {

// One share of an entry's tests, and the launches that it takes to run each of them once.
//
// Another launch follows only if the last one ended before its time and settled something: a test,
// or a file that dies in collection. So no crash can make a job loop.
class Job {
 public:
  // Tests that `verdict` already has a result for are left out.
  Job(const pb::Plan& plan, const pb::Entry& entry, int index, const Verdict& verdict);

  const pb::Entry& Entry() const { return spec_.entry(); }
  int Index() const { return index_; }

  // Empty when the job is finished.
  std::optional<pb::WorkerSpec> NextLaunch() const;

  // Whether tests were cut short by a lost agent. A resumed run tries them again.
  bool LeftTestsBehind() const { return left_tests_behind_; }

  // Takes the outcome of the launch that NextLaunch gave.
  void Conclude(const GangRecord& gang, const GangResults& results);

 private:
  // Returns whether anything was settled that had not been.
  bool Settle(const GangRecord& gang, const GangResults& results, bool skip_interrupted);
  std::vector<pb::TestName> Pending() const;

  pb::WorkerSpec spec_;
  int index_;
  bool finished_ = false;
  bool resumed_ = false;
  bool left_tests_behind_ = false;
  bool collected_ = false;
  std::vector<pb::TestName> tests_;
  std::set<std::string> done_;
  std::set<std::string> fatal_collectors_;
  int red_ = 0;
  int launches_ = 0;
};

}  // namespace rankwatch
