// What the nodes must be asked, to judge a plan's requirements.
#pragma once

#include <vector>

#include "proto/node.pb.h"
#include "proto/plan.pb.h"

namespace rankwatch {

// The request that every run makes, then its entries'. Entries that would get the same answers
// share one.
std::vector<pb::ProbeRequest> ProbesFor(const pb::Plan& plan);

// Its key is that of the one of those that answers for the entry and its tests.
pb::ProbeRequest ProbeFor(const pb::Plan& plan, const pb::Entry& entry);

}  // namespace rankwatch
