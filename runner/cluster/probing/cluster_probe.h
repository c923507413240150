#pragma once

#include <string>
#include <vector>

#include "runner/cluster/link/agent_table.h"
#include "runner/cluster/probing/node_probe.h"
#include "runner/secret/redactor.h"

namespace rankwatch {

// Has one agent of each node answer probe requests, each in a watched child.
class ClusterProbe {
 public:
  // Starts at once. The agent table must be ready, and outlive this.
  ClusterProbe(const std::vector<pb::ProbeRequest>& requests, pb::Tier::Value tier,
               const AgentTable& agent_table, const SendOrder& send);

  // Takes any notice, and passes over those that are not for it.
  void Hear(const pb::Notice& notice);

  // Call at least ten times a second. It gives up on probes that hang, and on lost agents.
  void Tick();

  bool Done() const;

  // One for each node and request. A probe encodes its answers, so they pass the redactor only
  // here.
  std::vector<pb::NodeFacts> Facts(const Redactor& redactor) const;

 private:
  struct Node {
    std::string host;
    int agent = 0;
    std::vector<std::string> gpus;  // Those that any of its agents offers.
    std::vector<NodeProbe> probes;
  };

  void Advance(Node& node);

  const AgentTable& agent_table_;
  std::vector<Node> nodes_;
};

}  // namespace rankwatch
