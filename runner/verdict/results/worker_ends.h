// The exit statuses of a gang's workers that no test and no finding accounts for.
#pragma once

#include "runner/verdict/results/gang_results.h"

namespace rankwatch {

// Adds a problem where a worker ran no test, or a failed test with the entry's name where it ended
// badly after its tests. `results` has the gang's tests and judgements, waived or not.
void AddWorkerEnds(const pb::Entry& entry, const GangRecord& gang, GangResults& results);

}  // namespace rankwatch
