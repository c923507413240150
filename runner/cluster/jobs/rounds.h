#pragma once

#include <map>
#include <set>
#include <string>

#include "runner/os/clock.h"
#include "runner/verdict/results/gang_results.h"

namespace rankwatch {

// Decides for `rankwatch stress` whether an entry is repeated once more, and which rounds are kept.
class Rounds {
 public:
  explicit Rounds(const pb::Stress& bounds) : bounds_(bounds) {}

  // The first round of each entry starts whatever the time. An entry is given up when its first few
  // rounds have run no test.
  bool MayStart(const std::string& entry, int round) const;

  // Takes each gang of a round.
  void Note(const GangRecord& gang, const GangResults& results);

  // The event that ends the round.
  pb::RoundFinished Finish(const std::string& entry, int round);

 private:
  using Round = std::pair<std::string, int>;

  pb::Stress bounds_;
  Nanos started_ = MonotonicNow();
  std::set<Round> eventful_;
  std::set<Round> with_tests_;
  std::set<std::string> proven_;            // Entries that have run a test.
  std::map<std::string, int> idle_rounds_;  // By entry.
  bool any_red_ = false;
};

}  // namespace rankwatch
