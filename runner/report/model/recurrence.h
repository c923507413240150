// Folds the findings of one bug, so that a report tells it once.
#pragma once

#include <string>
#include <vector>

#include "runner/report/model/attribution.h"

namespace rankwatch {

// Findings with one signature that count alike: errors, warnings, or waived.
struct Recurrence {
  std::vector<const pb::Finding*> findings;  // Never empty; in the order given.
  std::vector<std::string> subjects;         // Their tests or entries, each once.

  const pb::Finding& First() const { return *findings.front(); }
};

// In the order of their first findings. A bug that struck no more than three tests is told for each
// of them.
std::vector<Recurrence> RecurrencesOf(Attribution::Findings findings);
std::vector<Recurrence> RecurrencesOf(const pb::Report& report);

// "12 times in 4 tests, in rounds 3, 9, 17, …", "on retry 1". Empty for one finding of a first try.
std::string SeenPhrase(const Recurrence& recurrence);

// "round 3", "rounds 3, 9, 17, …". `count` may exceed the rounds that are known.
std::string RoundsPhrase(std::vector<int> rounds, size_t count);

}  // namespace rankwatch
