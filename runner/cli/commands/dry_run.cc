#include "runner/cli/commands/dry_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runner/cluster/jobs/entry_filter.h"
#include "runner/cluster/jobs/wireup.h"
#include "runner/report/json/json.h"
#include "runner/report/text/printable.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

void AddChanges(const pb::WorkerSpec& spec, const StartupState& inherited,
                pb::DryRun::Entry& entry) {
  Environment after =
      WorkerEnvironment(inherited.environment, inherited.launcher.has_value(), spec);
  if (spec.entry().wireup() == pb::Wireup::env) after["MASTER_PORT"] = "(a free port)";
  if (spec.entry().wireup() == pb::Wireup::mpi) {
    after["OMPI_*"] = after["PMIX_*"] = "(a rank of a fresh world)";
  }
  after["RANKWATCH_SOCKET"] = "(the witness's socket)";
  after["PYTHONPATH"] +=
      after["PYTHONPATH"].empty() ? "(the plugin's folder)" : ":(the plugin's folder)";
  for (const auto& [name, value] : inherited.environment) {
    if (!after.contains(name)) entry.add_unset(ValidText(name));
  }
  for (const auto& [name, value] : after) {
    const auto before = inherited.environment.find(name);
    if (before == inherited.environment.end() || before->second != value)
      entry.add_set(ValidText(name + "=" + value));
  }
}

pb::DryRun::Entry Foresee(const pb::Plan& plan, const pb::Entry& entry, const Clearance& clearance,
                          const AgentTable& agent_table, const StartupState& inherited) {
  pb::DryRun::Entry foreseen;
  foreseen.set_name(entry.name());
  foreseen.set_command(
      ValidText(ShellLine(std::vector(entry.command().begin(), entry.command().end()))));
  if (clearance.excuse) {
    static const std::map<pb::Excuse::Kind, std::string> kActions = {
        {pb::Excuse::unmet, "skip"}, {pb::Excuse::refused, "fail"}, {pb::Excuse::waived, "waive"}};
    foreseen.set_action(kActions.at(clearance.excuse->kind()));
    foreseen.set_reason(clearance.excuse->reason());
    return foreseen;
  }
  Scheduler scheduler = SchedulerFor(plan, agent_table);
  const std::optional<std::string> reason = scheduler.WhyNeverFits(clearance.demand);
  foreseen.set_action(reason ? "skip" : "run");
  foreseen.set_reason(reason.value_or(""));
  if (reason) return foreseen;
  scheduler.Submit(0, clearance.demand);
  const Placement placement = scheduler.TakeGrants().at(0).placement;
  for (int rank = 0; const RankPlacement& placed : placement) {
    pb::DryRun::Rank& described = *foreseen.add_ranks();
    described.set_rank(rank++);
    described.set_host(agent_table.Hello(placed.agent).host());
    described.mutable_gpus()->Assign(placed.gpus.begin(), placed.gpus.end());
  }
  pb::WorkerSpec spec;
  *spec.mutable_entry() = entry;
  AddChanges(RankSpec(spec, SiteOf(placement, agent_table), 0, 0), inherited, foreseen);
  return foreseen;
}

std::string Text(const pb::DryRun::Entry& entry) {
  if (entry.action() != "run")
    return fmt::format("{} {}: {}\n", entry.action(), entry.name(), PrintableLine(entry.reason()));
  std::string text = fmt::format("run  {}: {}\n", entry.name(), entry.command());
  for (const pb::DryRun::Rank& rank : entry.ranks()) {
    text += fmt::format("  rank {} on {}{}{}\n", rank.rank(), rank.host(),
                        rank.gpus().empty() ? "" : ", GPUs ", fmt::join(rank.gpus(), ","));
  }
  for (const std::string& assignment : entry.set())
    text += fmt::format("  set   {}\n", PrintableLine(assignment));
  for (const std::string& name : entry.unset()) text += fmt::format("  unset {}\n", name);
  return text;
}

}  // namespace

std::string DryRun(const pb::Plan& plan, const AgentTable& agent_table,
                   std::span<const pb::NodeFacts> nodes, const StartupState& inherited, bool json) {
  const EntryFilter entry_filter(plan, nodes);
  pb::DryRun dry_run;
  std::string text;
  for (const pb::Entry& entry : plan.entries()) {
    text += Text(*dry_run.add_entries() =
                     Foresee(plan, entry, entry_filter.Clear(entry), agent_table, inherited));
  }
  return json ? MessageJson(dry_run) : Printable(text);
}

}  // namespace rankwatch
