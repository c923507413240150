// Deaths that follow a crash, and may yet be bugs of their own.
#pragma once

#include <vector>

#include "runner/verdict/findings/findings.h"
#include "runner/verdict/incidents/chain.h"

namespace rankwatch {

// Judges, each as if it were the only one, the deaths of test processes and ranks that count as
// consequences of `crash` although they have another signature, lie outside communication, and are
// nobody else's doing. One for each signature, and only those that would turn their test red.
std::vector<Judgement> FurtherDeathsOf(const pb::RunStarted& run, const pb::Entry& entry,
                                       const GangRecord& gang, const Judgement& crash,
                                       const Chain& chain);

}  // namespace rankwatch
