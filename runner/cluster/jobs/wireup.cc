#include "runner/cluster/jobs/wireup.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace rankwatch {
namespace {

// Each host with its number of ranks, in the order of the ranks.
std::vector<std::pair<std::string, int>> HostsOf(const GangSite& site) {
  std::vector<std::pair<std::string, int>> hosts;
  for (const GangSite::Rank& rank : site.ranks) {
    if (hosts.empty() || hosts.back().first != rank.host) hosts.emplace_back(rank.host, 0);
    ++hosts.back().second;
  }
  return hosts;
}

pb::WorkerSpec PlumbingSpec(const pb::WorkerSpec& gang_spec,
                            const std::vector<std::string>& command) {
  pb::WorkerSpec spec = gang_spec;
  spec.set_wireup(true);
  spec.clear_listing();
  spec.clear_selection();
  spec.clear_sieve();
  spec.clear_known_tests();
  pb::Entry& entry = *spec.mutable_entry();
  entry.set_framework(pb::Framework::command);
  entry.mutable_command()->Assign(command.begin(), command.end());
  entry.clear_only();
  entry.clear_startup_timeout_s();
  return spec;
}

}  // namespace

pb::WorkerSpec RankSpec(const pb::WorkerSpec& gang_spec, const GangSite& site, int rank, int port) {
  pb::WorkerSpec spec = gang_spec;
  spec.set_rank(rank);
  // A lone rank waits too where there are several agents, so that no kill can lose a result.
  spec.set_in_step(gang_spec.in_step() || site.ranks.size() > 1 || site.run_has_several_agents);
  int local_rank = 0;
  int local_size = 0;
  for (int other = 0; other < std::ssize(site.ranks); ++other) {
    if (site.ranks[other].host != site.ranks[rank].host) continue;
    local_rank += static_cast<int>(other < rank);
    ++local_size;
    // Ranks that know of each other pick their device by their local rank, as under torchrun.
    if (other == rank || gang_spec.entry().wireup() != pb::Wireup::none) {
      {
        spec.mutable_gpus()->Add(site.ranks[other].gpus.begin(), site.ranks[other].gpus.end());
        spec.mutable_gpu_indices()->Add(site.ranks[other].gpu_indices.begin(),
                                        site.ranks[other].gpu_indices.end());
      }
    }
  }
  if (gang_spec.entry().wireup() != pb::Wireup::env) return spec;
  auto& variables = *spec.mutable_wireup_env();
  variables["RANK"] = std::to_string(rank);
  variables["WORLD_SIZE"] = std::to_string(site.ranks.size());
  variables["LOCAL_RANK"] = std::to_string(local_rank);
  variables["LOCAL_WORLD_SIZE"] = std::to_string(local_size);
  variables["MASTER_PORT"] = std::to_string(port);
  if (!gang_spec.entry().env().contains("MASTER_ADDR")) {
    variables["MASTER_ADDR"] =
        local_size == std::ssize(site.ranks) ? "127.0.0.1" : site.ranks[0].address;
  }
  return spec;
}

pb::WorkerSpec WorldSpec(const pb::WorkerSpec& gang_spec, const GangSite& site) {
  std::vector<std::string> command = {"mpirun",
                                      "--allow-run-as-root",
                                      "--oversubscribe",
                                      "--bind-to",
                                      "none",
                                      "-n",
                                      std::to_string(site.ranks.size())};
  if (const auto hosts = HostsOf(site); hosts.size() > 1) {
    std::vector<std::string> slots;
    slots.reserve(hosts.size());
    for (const auto& [host, ranks] : hosts) slots.push_back(fmt::format("{}:{}", host, ranks));
    command.insert(
        command.end(),
        {"--map-by", "slot", "-H", fmt::format("{}", fmt::join(slots, ",")), "--mca",
         "plm_rsh_no_tree_spawn", "1", "--mca", "plm_rsh_agent", site.program + " relay-daemon"});
  }
  command.insert(command.end(), {"env", site.program, "mpi-stub"});
  return PlumbingSpec(gang_spec, command);
}

pb::WorkerSpec DaemonSpec(const pb::WorkerSpec& gang_spec, const std::string& shell_command) {
  return PlumbingSpec(gang_spec, {"/bin/sh", "-c", shell_command});
}

std::optional<int> AgentOnHost(const std::string& name, const GangSite& site) {
  for (const GangSite::Rank& rank : site.ranks) {
    const std::string& host = rank.host;
    if (host == name || host.starts_with(name + ".")) return rank.agent;
  }
  return std::nullopt;
}

}  // namespace rankwatch
