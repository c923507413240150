#include <spdlog/spdlog.h>
#include <unistd.h>

#include <functional>
#include <iostream>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/coordinating.h"
#include "runner/cli/commands/dry_run.h"
#include "runner/cli/commands/run_guard.h"
#include "runner/cli/commands/run_plan.h"
#include "runner/cli/commands/screen.h"
#include "runner/cluster/agent/agent_loop.h"
#include "runner/cluster/coordinator/coordinator.h"
#include "runner/os/signals.h"
#include "runner/os/standard_streams.h"
#include "runner/requirements/probe_requests.h"
#include "runner/run_folder/queued_output.h"
#include "runner/run_folder/run_folder.h"
#include "runner/run_folder/run_log.h"
#include "runner/run_folder/run_writer.h"
#include "runner/spawn/local_redactor.h"
#include "runner/spawn/run_events.h"

namespace rankwatch {
namespace {

int ShowDryRun(const pb::Plan& plan, AgentLoop& agent_loop, AgentTable& agent_table,
               Redactor& redactor, const SendOrder& send, bool json) {
  for (; !agent_table.Ready(); agent_table.Tick())
    agent_loop.Step(std::bind_front(&AgentTable::Hear, &agent_table));
  ClusterProbe cluster_probe(ProbesFor(plan), plan.witness(), agent_table, send);
  for (cluster_probe.Tick(); !cluster_probe.Done(); agent_table.Tick(), cluster_probe.Tick()) {
    agent_loop.Step([&](int agent, const pb::Notice& notice) {
      agent_table.Hear(agent, notice);
      redactor.Pass(notice, std::bind_front(&ClusterProbe::Hear, &cluster_probe));
    });
  }
  std::cout << DryRun(plan, agent_table, cluster_probe.Facts(redactor), agent_loop.Inherited(),
                      json)
            << std::flush;
  return 0;
}

// The input may be a pipe that never ends. Nothing is made yet that a signal would leave undone.
pb::Plan PlanInterruptibly(const RunOptions& options, const AgentLoop& agent_loop,
                           Redactor& redactor) {
  // The kernel would drop the signal for a container's first process.
  if (getpid() == 1) return PlanOfRun(options, redactor);
  const std::vector<int> blocked = BlockedSignals();
  SetBlockedSignals(agent_loop.Inherited().blocked_signals);
  pb::Plan plan = PlanOfRun(options, redactor);
  SetBlockedSignals(blocked);
  return plan;
}

// Waits for as long as it takes stdout's reader to read the rest. False if a signal comes first.
bool AwaitReader(QueuedOutput& output, AgentLoop& agent_loop, AgentTable& agent_table) {
  bool interrupted = false;
  while (!interrupted && !output.AwaitEmpty(50 * kMillisecond)) {
    agent_loop.Step([&](int agent, const pb::Notice& notice) {
      agent_table.Hear(agent, notice);
      interrupted = interrupted || notice.event().has_run_interrupted();
    });
    agent_table.Tick();
  }
  return !interrupted;
}

int Coordinate(const RunOptions& options, Nanos started, AgentLoop& agent_loop,
               std::optional<AgentTable>& agent_table) {
  RunGuard guard;
  Redactor redactor = LocalRedactor();
  const pb::Plan plan = PlanInterruptibly(options, agent_loop, redactor);
  const SendOrder send = SenderFor(agent_loop, redactor);
  if (options.dry_run)
    return ShowDryRun(plan, agent_loop, agent_table.emplace(agent_loop.Size(), send, 0), redactor,
                      send, options.json);
  QueuedOutput output;
  const Screen screen = ScreenOf(STDOUT_FILENO);
  RunWriter writer(
      options.resume ? RunFolder::Open(*options.resume) : RunFolder::Create(options.out),
      {output.Stream(), screen.style, screen.columns});
  const RunLog log(writer.Folder().Log(), redactor);
  agent_table.emplace(agent_loop.Size(), send, writer.Verdicts().Latest());
  try {
    Coordinator coordinator(plan, {started, options.deadline_s, options.stream}, writer,
                            *agent_table, redactor, send);
    const int status = CoordinateToEnd(coordinator, agent_loop, *agent_table, redactor, log, [&] {
      if (!writer.Verdicts().Interrupted()) guard.Check();
    });
    if (!writer.Verdicts().Interrupted() && AwaitReader(output, agent_loop, *agent_table))
      FlushStandardOutput();
    return status;
  } catch (const std::exception& error) {
    spdlog::warn("the run is abandoned: {}", error.what());
    pb::Event abandonment = AbandonmentFor(error.what());
    redactor.Hide(abandonment);
    writer.Abandon(std::move(abandonment));
    throw;
  }
}

}  // namespace

int RunCommand(const RunOptions& options) {
  return CoordinateOrServe(std::bind_front(Coordinate, std::cref(options), MonotonicNow()));
}

}  // namespace rankwatch
