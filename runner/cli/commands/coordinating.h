#pragma once

#include <functional>
#include <optional>

#include "runner/cluster/agent/agent_loop.h"
#include "runner/cluster/link/agent_table.h"

namespace rankwatch {

// Joins the launcher's other ranks, if there are any, and returns the process's exit status. The
// first rank calls `coordinate`, which makes the agent table; the others serve it. However that
// ends, every worker is ended and every agent told.
int CoordinateOrServe(const std::function<int(AgentLoop&, std::optional<AgentTable>&)>& coordinate);

}  // namespace rankwatch
