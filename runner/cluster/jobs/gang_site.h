#pragma once

#include <string>
#include <vector>

#include "runner/cluster/link/agent_table.h"
#include "runner/schedule/gang.h"

namespace rankwatch {

// Where the ranks of one gang run.
struct GangSite {
  struct Rank {
    int agent = 0;
    std::string host;
    std::string address;  // At which other nodes reach it.
    std::vector<std::string> gpus;
    std::vector<int> gpu_indices;  // Of those, where they are known.
  };

  std::vector<Rank> ranks;
  bool run_has_several_agents = false;
  std::string program;  // rankwatch's own.
};

GangSite SiteOf(const Placement& placement, const AgentTable& agent_table);

}  // namespace rankwatch
