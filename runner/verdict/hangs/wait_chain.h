#pragma once
#include <vector>

#include "runner/verdict/hangs/wait_graph.h"
#include "runner/verdict/incidents/incident.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// Tells in `hang` how the thread `start` comes to wait for the one that it is blamed on. `peers`
// are threads that may be waiting for it in communication; `proven` says that recorders show so.
void AddWaitChain(const GangRecord& gang, const WaitGraph& waits, const ThreadView& start,
                  const std::vector<ThreadView>& peers, bool proven, Incident& hang);

// The same where the rank that is blamed has ended or left the test.
void AddWaitForMissingRank(const GangRecord& gang, const std::vector<ThreadView>& peers,
                           Incident& hang);

}  // namespace rankwatch
