// What the rounds of `rankwatch stress` come to.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "runner/verdict/results/gang_results.h"

namespace rankwatch {

// Whether a gang has anything to tell: a red or waived failure, a death, or a problem.
bool IsWorthKeeping(const GangResults& results);

// Of an entry that has finished `rounds`, from the gangs of those that were kept, by round. A round
// with a problem is red. One in which no test ran and nothing went wrong is not counted.
pb::FailureRates FailureRatesOf(const std::string& entry, int rounds,
                                const std::multimap<int, const GangResults*>& kept);

// Sets the rate, and Wilson's 95% score interval around it.
void SetRate(int failures, int rounds, pb::FailureRates::Rate& rate);

}  // namespace rankwatch
