#include "runner/cli/commands/coordinating.h"

#include "runner/spawn/exit_status.h"

namespace rankwatch {

int CoordinateOrServe(
    const std::function<int(AgentLoop&, std::optional<AgentTable>&)>& coordinate) {
  AgentLoop agent_loop;
  if (!agent_loop.Coordinates()) return agent_loop.Serve();
  std::optional<AgentTable> agent_table;
  const auto close = [&](int status) {
    agent_loop.Close(!agent_table || !agent_table->AnyLost(), status);
  };
  try {
    const int status = coordinate(agent_loop, agent_table);
    close(status);
    return status;
  } catch (...) {
    close(kExitIncomplete);
    throw;
  }
}

}  // namespace rankwatch
