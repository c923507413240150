#pragma once
#include <string>
#include <unordered_map>
#include <vector>

#include "proto/report.pb.h"
#include "runner/verdict/incidents/incident.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// What tests have left behind, and what that has done to later ones.

// By test.
std::unordered_map<std::string, std::vector<pb::Leftover>> LeftoversOf(const GangRecord& gang);

// For a test that has failed: the port, file or descriptor that it could not have, or the alarm
// that struck it, and the earlier test that had left that.
void AddObstacles(const GangRecord& gang, pb::TestResult& result);

// The same for a finding, and the earlier test whose thread or process died, killed or hung.
void AddEarlierTest(const GangRecord& gang, const Incident& root, pb::Finding& finding);

}  // namespace rankwatch
