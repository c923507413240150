#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <iostream>

#include "runner/cli/commands.h"
#include "runner/cli/dry_run.h"
#include "runner/cli/screen.h"
#include "runner/cluster/coordinator.h"
#include "runner/cluster/station.h"
#include "runner/plan/plan.h"
#include "runner/plan/shard.h"
#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

// An entry's duration is that of its gangs, start-up included.
void AddDurations(const RunFolder& earlier, pb::Plan& plan) {
  Verdict verdict;
  earlier.Replay(verdict);
  std::map<std::string, double> seconds;
  for (const auto& [id, gang] : verdict.Gangs())
    seconds[gang.start.entry()] += Seconds(gang.latest - gang.earliest);
  for (pb::Entry& entry : *plan.mutable_entries())
    entry.set_expected_duration_s(seconds[entry.name()]);
}

pb::Plan PlanOf(const RunOptions& options) {
  if (options.resume) {
    if (options.out)
      throw InputError("--resume carries on in the run's own folder: leave out --out");
    Verdict verdict;
    RunFolder::Open(*options.resume).Replay(verdict);
    if (verdict.Run().exec_ranks() > 0 || verdict.Run().plan().entries().empty()) {
      throw InputError(options.resume->string() +
                       " was not made by `rankwatch run`, so it cannot be resumed");
    }
    return verdict.Run().plan();
  }
  if (options.suite.has_value() == !options.command.empty()) {
    throw InputError(
        "run takes either a suite file or a command after --, as in: rankwatch run -- pytest");
  }
  pb::Plan plan = options.suite ? PlanSuite(*options.suite, options.plan)
                                : PlanCommand(options.command, options.plan);
  plan.set_witness(options.witness);
  plan.set_core_budget_bytes(options.core_budget_bytes);
  if (options.durations) AddDurations(RunFolder::Open(*options.durations), plan);
  if (options.shard) ApplyShard(plan, *options.shard);
  return plan;
}

int Coordinate(const RunOptions& options, Station& station, std::optional<Roster>& roster) {
  const pb::Plan plan = PlanOf(options);
  const SendOrder send = std::bind_front(&Station::Send, &station);
  if (options.dry_run) {
    roster.emplace(station.Size(), send, 0);
    for (; !roster->Ready(); roster->Tick()) station.Step(std::bind_front(&Roster::Hear, &*roster));
    std::cout << DryRun(plan, *roster, station.Inherited(), options.json) << std::flush;
    return 0;
  }
  Scribe scribe(options.resume ? RunFolder::Open(*options.resume) : RunFolder::Create(options.out),
                ScreenOf(STDOUT_FILENO));
  spdlog::set_default_logger(spdlog::basic_logger_st("rankwatch", scribe.Folder().Log()));
  spdlog::flush_on(spdlog::level::info);
  roster.emplace(station.Size(), send, scribe.Verdicts().Latest());
  Coordinator coordinator(plan, scribe, *roster, send);
  while (!coordinator.ExitStatus()) {
    station.Step([&](int agent, const pb::Notice& notice) {
      if (roster->IsLost(agent)) return;
      roster->Hear(agent, notice);
      coordinator.Hear(notice);
    });
    coordinator.Tick();
  }
  return *coordinator.ExitStatus();
}

}  // namespace

int RunCommand(const RunOptions& options) {
  Station station;
  if (!station.Coordinates()) return station.Serve();
  std::optional<Roster> roster;
  const auto close = [&] { station.Close(!roster || !roster->AnyLost()); };
  try {
    const int status = Coordinate(options, station, roster);
    close();
    return status;
  } catch (...) {
    close();
    throw;
  }
}

}  // namespace rankwatch
