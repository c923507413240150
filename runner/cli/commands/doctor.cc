#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/coordinating.h"
#include "runner/cli/commands/screen.h"
#include "runner/cluster/probing/cluster_probe.h"
#include "runner/os/process/program.h"
#include "runner/report/json/json.h"
#include "runner/report/terminal/doctor_text.h"
#include "runner/report/text/printable.h"
#include "runner/spawn/exit_status.h"
#include "runner/spawn/local_redactor.h"
#include "runner/text/fact_names.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

// Among several nodes, a file that one of them lacks is a finding, not bad input.
pb::ProbeRequest DoctorRequest(const DoctorOptions& options, bool alone) {
  namespace fs = std::filesystem;
  pb::ProbeRequest request;
  for (const char* name : {fact::kNccl, fact::kGin, fact::kPeerAccess}) request.add_facts(name);
  if (options.nccl) {
    if (fs::is_directory(*options.nccl) || (alone && !fs::exists(*options.nccl)) ||
        options.nccl->empty()) {
      throw InputError(
          fmt::format("--nccl: {} is no file; name the library itself, as in lib/libnccl.so.2",
                      Quoted(options.nccl->string())));
    }
    request.set_nccl_path(fs::absolute(*options.nccl));
  }
  if (options.python) {
    const fs::path& word = *options.python;
    const fs::path python = word.has_parent_path() ? word : FindOnPath(word.string()).value_or("");
    if (word.empty() || fs::is_directory(word) || (alone && access(python.c_str(), X_OK) != 0)) {
      throw InputError(fmt::format("--python: {} is no program; name one, as in .venv/bin/python",
                                   Quoted(word.string())));
    }
    request.set_python(word.has_parent_path() ? fs::absolute(word) : word);
  }
  return request;
}

bool HasBrokenProbe(const pb::NodeFacts& node) {
  return std::ranges::count(node.facts(), pb::Presence::undetermined, &pb::Fact::presence) > 0;
}

int Examine(const DoctorOptions& options, AgentLoop& agent_loop, AgentTable& agent_table) {
  const pb::ProbeRequest request = DoctorRequest(options, agent_loop.Size() == 1);
  Redactor redactor = LocalRedactor();
  redactor.Learn({});
  std::optional<ClusterProbe> cluster_probe;
  while (!cluster_probe || !cluster_probe->Done()) {
    agent_loop.Step([&](int agent, const pb::Notice& notice) {
      if (notice.event().has_run_interrupted())
        throw std::runtime_error("interrupted by " + notice.event().run_interrupted().signal());
      if (agent_table.IsLost(agent)) return;
      agent_table.Hear(agent, notice);
      if (cluster_probe)
        redactor.Pass(notice, std::bind_front(&ClusterProbe::Hear, &*cluster_probe));
    });
    for (const pb::AgentLost& loss : agent_table.Tick())
      std::cerr << fmt::format("rankwatch: agent {} on {} is lost\n", loss.agent(),
                               PrintableLine(loss.host()));
    if (cluster_probe) cluster_probe->Tick();
    if (!cluster_probe && agent_table.Ready()) {
      cluster_probe.emplace(std::vector{request}, pb::Tier::automatic, agent_table,
                            std::bind_front(&AgentLoop::Send, &agent_loop));
    }
  }
  const pb::Diagnostics diagnostics = CompareNodes(cluster_probe->Facts(redactor));
  std::cout << (options.json ? MessageJson(diagnostics)
                             : DoctorText(diagnostics, ScreenOf(STDOUT_FILENO).style))
            << std::flush;
  if (agent_table.AnyLost()) return kExitIncomplete;
  return std::ranges::any_of(diagnostics.nodes(), HasBrokenProbe) ? 1 : 0;
}

}  // namespace

int DoctorCommand(const DoctorOptions& options) {
  return CoordinateOrServe([&](AgentLoop& agent_loop, std::optional<AgentTable>& agent_table) {
    return Examine(
        options, agent_loop,
        agent_table.emplace(agent_loop.Size(), std::bind_front(&AgentLoop::Send, &agent_loop), 0));
  });
}

}  // namespace rankwatch
