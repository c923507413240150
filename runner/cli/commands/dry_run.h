#pragma once

#include <span>
#include <string>

#include "runner/cluster/link/agent_table.h"
#include "runner/spawn/startup_state.h"

namespace rankwatch {

// What `run --dry-run` prints: for each entry whether it would run, where it would on an idle
// cluster, and how its first rank's environment would differ from `inherited`.
std::string DryRun(const pb::Plan& plan, const AgentTable& agent_table,
                   std::span<const pb::NodeFacts> nodes, const StartupState& inherited, bool json);

}  // namespace rankwatch
