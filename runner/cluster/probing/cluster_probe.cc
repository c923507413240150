#include "runner/cluster/probing/cluster_probe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runner/probe/facts.h"
#include "runner/text/fact_names.h"

namespace rankwatch {
namespace {

constexpr const char* kVisibleDevices = "CUDA_VISIBLE_DEVICES";
constexpr int kMostProbesAtOnce = 4;  // On a node.

}  // namespace

ClusterProbe::ClusterProbe(const std::vector<pb::ProbeRequest>& requests, pb::Tier::Value tier,
                           const AgentTable& agent_table, const SendOrder& send)
    : agent_table_(agent_table) {
  for (int agent = 0; agent < agent_table.Size(); ++agent) {
    if (agent_table.IsLost(agent)) continue;
    const pb::Hello& hello = agent_table.Hello(agent);
    auto node = std::ranges::find(nodes_, hello.host(), &Node::host);
    if (node == nodes_.end()) node = nodes_.insert(node, {.host = hello.host(), .agent = agent});
    for (const std::string& gpu : hello.gpus()) {
      if (std::ranges::count(node->gpus, gpu) == 0) node->gpus.push_back(gpu);
    }
  }
  // Gangs count down from -1, node by node.
  for (int gang = -1; Node & node : nodes_) {
    // A launcher may give each agent a part of the node.
    const bool shared_out = std::ssize(node.gpus) > agent_table.Hello(node.agent).gpus_size();
    for (pb::ProbeRequest request : requests) {
      if (shared_out && !request.env().contains(kVisibleDevices))
        (*request.mutable_env())[kVisibleDevices] = fmt::format("{}", fmt::join(node.gpus, ","));
      node.probes.emplace_back(std::move(request), NodeProbe::Place{node.host, node.agent, gang--},
                               tier, send);
    }
  }
  Tick();
}

void ClusterProbe::Hear(const pb::Notice& notice) {
  if (notice.gang() >= 0 || nodes_.empty() || nodes_[0].probes.empty()) return;
  const size_t index = -(notice.gang() + 1);
  const size_t each = nodes_[0].probes.size();
  if (index / each < nodes_.size()) nodes_[index / each].probes[index % each].Hear(notice);
}

void ClusterProbe::Tick() {
  for (Node& node : nodes_) Advance(node);
}

bool ClusterProbe::Done() const {
  return std::ranges::all_of(
      nodes_, [](const Node& node) { return std::ranges::all_of(node.probes, &NodeProbe::Done); });
}

std::vector<pb::NodeFacts> ClusterProbe::Facts(const Redactor& redactor) const {
  std::vector<pb::NodeFacts> answers;
  for (const Node& node : nodes_) {
    for (const NodeProbe& node_probe : node.probes) {
      pb::NodeFacts& answer = answers.emplace_back(node_probe.Facts());
      redactor.HideInEvidence(answer);
      for (pb::Fact& found : *answer.mutable_facts()) {
        if (found.name() != fact::kGpu) continue;
        if (answer.key().empty() && node.gpus.empty() && found.presence() == pb::Presence::present)
          found = Undetermined(fact::kGpu, "NVML lists GPUs now, but listed none to the agent");
        found.set_number(node.gpus.size());
      }
    }
  }
  return answers;
}

void ClusterProbe::Advance(Node& node) {
  int running = 0;
  bool gpu_taken = false;  // In exclusive mode a GPU has room for one context.
  for (NodeProbe& node_probe : node.probes) {
    if (node_probe.Done()) continue;
    if (agent_table_.IsLost(node.agent)) node_probe.GiveUp("the node's agent was lost");
    node_probe.Tick();
    if (!node_probe.Started() || node_probe.Done()) continue;
    ++running;
    gpu_taken = gpu_taken || node_probe.MakesCudaContext();
  }
  for (NodeProbe& node_probe : node.probes) {
    if (running == kMostProbesAtOnce) return;
    if (node_probe.Started() || node_probe.Done() || (gpu_taken && node_probe.MakesCudaContext()))
      continue;
    node_probe.Start();
    ++running;
    gpu_taken = gpu_taken || node_probe.MakesCudaContext();
  }
}

}  // namespace rankwatch
