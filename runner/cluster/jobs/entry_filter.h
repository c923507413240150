#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runner/cluster/link/agent_table.h"
#include "runner/schedule/scheduler.h"
#include "runner/waiver/waiver_index.h"

namespace rankwatch {

// What waivers and requirements leave of an entry.
struct Clearance {
  std::optional<pb::Excuse> excuse;  // Set when it is not to start at all.
  Demand demand;
  std::vector<pb::Excuse> tests;  // Of single tests, by their requirements.
};

// Clears the entries of a plan on the nodes of a run. Both must outlive it.
class EntryFilter {
 public:
  EntryFilter(const pb::Plan& plan, std::span<const pb::NodeFacts> nodes);

  Clearance Clear(const pb::Entry& entry) const;

  // What the entry's witnesses are to hold its tests against.
  pb::Sieve FilterRulesFor(const Clearance& clearance) const;

 private:
  const pb::Plan& plan_;
  std::span<const pb::NodeFacts> nodes_;
  Waivers waivers_;  // Empty when waived tests are to run.
  WaiverIndex index_;
};

Scheduler SchedulerFor(const pb::Plan& plan, const AgentTable& agent_table);

}  // namespace rankwatch
