#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proto/node.pb.h"
#include "proto/plan.pb.h"

namespace rankwatch {

// What an entry's requirements come to on the nodes of a run.
struct Admission {
  std::optional<pb::Excuse> excuse;  // Set when the entry is not to start at all.
  std::vector<std::string> hosts;    // Where it may run; empty is anywhere.
  std::vector<pb::Excuse> tests;     // For those of its tests that cannot run there.
};

// Whether what is to run depends on the nodes' facts, through requirements, GPUs or platforms.
bool NeedsNodeFacts(const pb::Plan& plan);

// `nodes` are the answers to the requests of ProbesFor.
//
// An entry runs on the nodes that meet its requirements, and of those on the ones that meet its
// tests' too, as long as it fits there. What cannot run is `unmet`, unless the plan is strict or a
// node might have served but for a broken probe: then it is `refused`.
Admission Admit(const pb::Plan& plan, const pb::Entry& entry, std::span<const pb::NodeFacts> nodes);

}  // namespace rankwatch
