#pragma once

#include <string>
#include <vector>

#include "runner/cluster/probing/inquiry.h"
#include "runner/cluster/link/roster.h"
#include "runner/secret/censor.h"

namespace rankwatch {

// Has one agent of each node answer probe requests, each in a watched child.
class Survey {
 public:
  // Starts at once. The roster must be ready, and outlive this.
  Survey(const std::vector<pb::ProbeRequest>& requests, pb::Tier::Value tier, const Roster& roster,
         const SendOrder& send);

  // Takes any notice, and passes over those that are not for it.
  void Hear(const pb::Notice& notice);

  // Call at least ten times a second. It gives up on probes that hang, and on lost agents.
  void Tick();

  bool Done() const;

  // One for each node and request. A probe encodes its answers, so they pass the censor only here.
  std::vector<pb::NodeFacts> Facts(const Censor& censor) const;

 private:
  struct Node {
    std::string host;
    int agent = 0;
    std::vector<std::string> gpus;  // Those that any of its agents offers.
    std::vector<Inquiry> inquiries;
  };

  void Advance(Node& node);

  const Roster& roster_;
  std::vector<Node> nodes_;
};

}  // namespace rankwatch
