#pragma once
#include <string>
#include <vector>

#include "runner/cluster/polluter/polluter_search.h"
#include "runner/verdict/results/verdict.h"

namespace rankwatch {

// A red test of a run, with the tests that its process had run before it.
class Victim {
 public:
  // Throws InputError if the test was never red. `verdict` must outlive this.
  Victim(const Verdict& verdict, std::string id);

  const std::vector<std::string>& Earlier() const { return earlier_; }
  // Places in Earlier of those that left something behind, the likeliest first.
  const std::vector<int>& Suspects() const { return suspects_; }

  // One entry for each trial, in their order.
  pb::Plan PlanOf(const std::vector<PolluterSearch::Trial>& trials) const;

  // For each of those entries, whether the test failed there as it had.
  std::vector<bool> RedsIn(const Verdict& trials) const;

  std::string ReproduceCommand(const std::vector<std::string>& polluters) const;

 private:
  // What tells its failure from another; empty if it was not red.
  std::string FailureIn(const GangRecord& gang, const GangResults& results) const;

  const Verdict& verdict_;
  std::string id_;
  const GangRecord* gang_ = nullptr;
  std::string failure_;
  std::vector<std::string> earlier_;
  std::vector<int> suspects_;
};

}  // namespace rankwatch
