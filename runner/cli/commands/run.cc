#include <fcntl.h>
#include <spdlog/sinks/basic_file_sink.h>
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
#include "runner/cluster/coordinator/coordinator.h"
#include "runner/spawn/local_censor.h"
#include "runner/spawn/run_events.h"
#include "runner/run_folder/run_folder.h"
#include "runner/run_folder/scribe.h"
#include "runner/cluster/agent/station.h"
#include "runner/os/signals.h"
#include "runner/os/standard_streams.h"
#include "runner/requirements/probe_requests.h"

namespace rankwatch {
namespace {

int ShowDryRun(const pb::Plan& plan, Station& station, Roster& roster, Censor& censor,
               const SendOrder& send, bool json) {
  for (; !roster.Ready(); roster.Tick()) station.Step(std::bind_front(&Roster::Hear, &roster));
  Survey survey(ProbesFor(plan), plan.witness(), roster, send);
  for (survey.Tick(); !survey.Done(); roster.Tick(), survey.Tick()) {
    station.Step([&](int agent, const pb::Notice& notice) {
      roster.Hear(agent, notice);
      censor.Pass(notice, std::bind_front(&Survey::Hear, &survey));
    });
  }
  std::cout << DryRun(plan, roster, survey.Facts(censor), station.Inherited(), json) << std::flush;
  return 0;
}

void LogTo(const std::filesystem::path& file) {
  // Made here, since spdlog would let everybody read it.
  if (!Fd::Open(file, O_WRONLY | O_CREAT)) ThrowErrno("cannot write " + file.string());
  spdlog::set_default_logger(spdlog::basic_logger_st("rankwatch", file));
  spdlog::flush_on(spdlog::level::info);
  spdlog::set_error_handler([](const std::string&) {});  // The journal tells of a full disk.
}

// The input may be a pipe that never ends. Nothing is made yet that a signal would leave undone.
pb::Plan PlanInterruptibly(const RunOptions& options, const Station& station, Censor& censor) {
  // The kernel would drop the signal for a container's first process.
  if (getpid() == 1) return PlanOfRun(options, censor);
  const std::vector<int> blocked = BlockedSignals();
  SetBlockedSignals(station.Inherited().blocked_signals);
  pb::Plan plan = PlanOfRun(options, censor);
  SetBlockedSignals(blocked);
  return plan;
}

int Coordinate(const RunOptions& options, Station& station, std::optional<Roster>& roster) {
  RunGuard guard;
  Censor censor = LocalCensor();
  const pb::Plan plan = PlanInterruptibly(options, station, censor);
  const SendOrder send = [&](int agent, pb::Order order) {
    if (order.has_start()) censor.Reveal(*order.mutable_start());
    station.Send(agent, order);
  };
  if (options.dry_run)
    return ShowDryRun(plan, station, roster.emplace(station.Size(), send, 0), censor, send,
                      options.json);
  Scribe scribe(options.resume ? RunFolder::Open(*options.resume) : RunFolder::Create(options.out),
                ScreenOf(STDOUT_FILENO));
  LogTo(scribe.Folder().Log());
  roster.emplace(station.Size(), send, scribe.Verdicts().Latest());
  try {
    Coordinator coordinator(plan, scribe, *roster, censor, send);
    while (!coordinator.ExitStatus()) {
      station.Step([&](int agent, const pb::Notice& notice) {
        if (roster->IsLost(agent)) return;
        roster->Hear(agent, notice);
        censor.Pass(notice, std::bind_front(&Coordinator::Hear, &coordinator));
      });
      if (!scribe.Verdicts().Interrupted()) guard.Check();
      coordinator.Tick();
    }
    if (!scribe.Verdicts().Interrupted()) FlushStandardOutput();
    return *coordinator.ExitStatus();
  } catch (const std::exception& error) {
    pb::Event abandonment = AbandonmentFor(error.what());
    censor.Hide(abandonment);
    scribe.Abandon(std::move(abandonment));
    throw;
  }
}

}  // namespace

int RunCommand(const RunOptions& options) {
  return CoordinateOrServe(std::bind_front(Coordinate, std::cref(options)));
}

}  // namespace rankwatch
