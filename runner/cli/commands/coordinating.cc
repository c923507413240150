#include "runner/cli/commands/coordinating.h"

#include <fmt/format.h>

#include "runner/spawn/exit_status.h"

namespace rankwatch {
namespace {

std::string OriginOf(int agent, const pb::Notice& notice) {
  if (notice.gang() == 0) return fmt::format("agent {}", agent);
  return fmt::format("gang {}, worker {}", notice.gang(), notice.worker());
}

}  // namespace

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

int CoordinateToEnd(Coordinator& coordinator, AgentLoop& agent_loop, AgentTable& agent_table,
                    Redactor& redactor, const RunLog& log, const std::function<void()>& each_turn) {
  for (;; coordinator.Tick()) {
    if (const std::optional<int> status = coordinator.ExitStatus()) return *status;
    agent_loop.Step([&](int agent, pb::Notice&& notice) {
      if (notice.has_log()) log.Add(OriginOf(agent, notice), notice.log());
      if (agent_table.IsLost(agent)) return;
      agent_table.Hear(agent, notice);
      redactor.Pass(std::move(notice), std::bind_front(&Coordinator::Hear, &coordinator));
    });
    each_turn();
  }
}

SendOrder SenderFor(AgentLoop& agent_loop, Redactor& redactor) {
  return [&](int agent, pb::Order order) {
    if (order.has_start()) redactor.Reveal(*order.mutable_start());
    agent_loop.Send(agent, order);
  };
}

}  // namespace rankwatch
