#pragma once

#include <functional>
#include <optional>

#include "runner/cluster/agent/agent_loop.h"
#include "runner/cluster/coordinator/coordinator.h"
#include "runner/cluster/link/agent_table.h"
#include "runner/run_folder/run_log.h"

namespace rankwatch {

// Joins the launcher's other ranks, if there are any, and returns the process's exit status. The
// first rank calls `coordinate`, which makes the agent table; the others serve it. However that
// ends, every worker is ended and every agent told.
int CoordinateOrServe(const std::function<int(AgentLoop&, std::optional<AgentTable>&)>& coordinate);

// Passes the agents' notices to `coordinator` until its run is over, and returns the exit status.
// `each_turn` may throw.
int CoordinateToEnd(Coordinator& coordinator, AgentLoop& agent_loop, AgentTable& agent_table,
                    Redactor& redactor, const RunLog& log, const std::function<void()>& each_turn);

// Sends through `agent_loop`, with the secrets of a plan put back. Both must outlive the result.
SendOrder SenderFor(AgentLoop& agent_loop, Redactor& redactor);

}  // namespace rankwatch
