#pragma once
#include <vector>

#include "runner/verdict/exceptions/victims.h"
#include "runner/verdict/incidents/chain.h"

namespace rankwatch {

// Gives each chain that has broken a shared fixture the later tests that failed or hung over it. A
// chain whose own test got over it moves to the first of those.
void TieToFixtures(const GangRecord& gang, const Victims& victims, std::vector<Chain>& chains);

// Whether the incident leaves its fixture of no use. A hang in a test's body need not.
bool BreaksFixture(const Incident& root);

}  // namespace rankwatch
