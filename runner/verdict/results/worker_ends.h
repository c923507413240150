// The exit statuses of a gang's workers that no test and no finding accounts for.
#pragma once

#include <optional>

#include "runner/verdict/results/gang_results.h"

namespace rankwatch {

// Adds a problem where a worker ran no test. Returns a test with the entry's name where the
// workers' ends are a result of their own. `results` has the gang's tests and judgements, waived or
// not.
std::optional<pb::TestResult> AddWorkerEnds(const pb::Entry& entry, const GangRecord& gang,
                                            GangResults& results);

}  // namespace rankwatch
