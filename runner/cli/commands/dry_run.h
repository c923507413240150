#pragma once

#include <span>
#include <string>

#include "runner/spawn/inheritance.h"
#include "runner/cluster/link/roster.h"

namespace rankwatch {

// What `run --dry-run` prints: for each entry whether it would run, where it would on an idle
// cluster, and how its first rank's environment would differ from `inherited`.
std::string DryRun(const pb::Plan& plan, const Roster& roster, std::span<const pb::NodeFacts> nodes,
                   const Inheritance& inherited, bool json);

}  // namespace rankwatch
