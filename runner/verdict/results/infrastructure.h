#pragma once
#include <vector>

#include "proto/plan.pb.h"
#include "runner/verdict/incidents/judgement.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// Which failures are the infrastructure's and not the code's: a lost node or GPU, a launcher's
// kill, a full disk, and what the user's patterns match.

void MarkInfrastructure(const pb::Plan& plan, const pb::Entry& entry, const GangRecord& gang,
                        std::vector<Judgement>& judgements);

// Call after that, with the judgements that bear on the test.
void MarkInfrastructure(const pb::Plan& plan, const pb::Entry& entry, const GangRecord& gang,
                        const std::vector<Judgement>& judgements, pb::TestResult& test);

// Whether a test that was running on a node that vanished gets another try.
bool RetriesLostNodes(const pb::Entry& entry);

}  // namespace rankwatch
