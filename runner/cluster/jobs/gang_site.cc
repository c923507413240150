#include "runner/cluster/jobs/gang_site.h"

#include <algorithm>

#include "runner/os/process/program.h"

namespace rankwatch {

GangSite SiteOf(const Placement& placement, const AgentTable& agent_table) {
  GangSite site{.run_has_several_agents = agent_table.Size() > 1, .program = OwnProgram()};
  for (const RankPlacement& rank : placement) {
    const pb::Hello& hello = agent_table.Hello(rank.agent);
    site.ranks.push_back({rank.agent, hello.host(), hello.address(), rank.gpus});
    for (const std::string& gpu : hello.has_all_gpus() ? rank.gpus : std::vector<std::string>())
      site.ranks.back().gpu_indices.push_back(
          static_cast<int>(std::ranges::find(hello.gpus(), gpu) - hello.gpus().begin()));
  }
  return site;
}

}  // namespace rankwatch
