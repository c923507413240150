#pragma once
#include <functional>
#include <vector>

#include "proto/polluter.pb.h"

namespace rankwatch {

// Finds the fewest earlier tests behind which a victim fails. A test is its place in the first run.
class PolluterSearch {
 public:
  using Trial = std::vector<int>;  // Run before the victim, in rising order.
  // Runs trials side by side, and tells of each whether the victim failed as it had.
  using Round = std::function<std::vector<bool>(const std::vector<Trial>&)>;

  struct Result {
    pb::PolluterResult::Verdict verdict = pb::PolluterResult::too_seldom;
    Trial polluters;
  };

  PolluterSearch(int slots, Round round) : slots_(slots), round_(std::move(round)) {}

  // `suspects` are tried first, the likeliest first.
  Result Find(int earlier_count, const std::vector<int>& suspects);

 private:
  // The position of the first trial that fails; their number if none does.
  size_t FirstRed(const std::vector<Trial>& trials);
  int CountReds(const Trial& trial, int copies);
  std::vector<Trial> Parts(const Trial& tests, int count) const;
  Trial WithNeeded(Trial tests) const;
  void Narrow(Trial candidates);
  Result Confirm(bool may_be_lasting);

  int slots_;
  Round round_;
  Trial needed_;  // Known to be among the polluters.
};

}  // namespace rankwatch
