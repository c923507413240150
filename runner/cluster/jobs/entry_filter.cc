#include "runner/cluster/jobs/entry_filter.h"

#include <algorithm>

#include "runner/framework/framework.h"
#include "runner/requirements/admission.h"
#include "runner/waiver/test_filter.h"

namespace rankwatch {

EntryFilter::EntryFilter(const pb::Plan& plan, std::span<const pb::NodeFacts> nodes)
    : plan_(plan),
      nodes_(nodes),
      waivers_(plan.run_waived() ? Waivers() : WaiversOfPlatform(plan, nodes)),
      index_(waivers_) {}

Clearance EntryFilter::Clear(const pb::Entry& entry) const {
  Admission admission = Admit(plan_, entry, nodes_);
  Clearance clearance{
      .excuse = ExcuseBy(index_.OfEntry(entry.name())),
      .demand = {entry.ranks(), entry.gpus(), entry.expected_duration_s() / entry.jobs(),
                 std::move(admission.hosts)},
      .tests = std::move(admission.tests)};
  if (!clearance.excuse) clearance.excuse = admission.excuse;
  // A plain command is its own only test.
  if (!clearance.excuse && !FrameworkOf(entry).has_tests) {
    pb::Sieve own;
    own.mutable_excuses()->Add(clearance.tests.begin(), clearance.tests.end());
    clearance.excuse = TestFilter(own, entry).ExcuseOf(entry.name());
  }
  return clearance;
}

pb::Sieve EntryFilter::FilterRulesFor(const Clearance& clearance) const {
  pb::Sieve test_filter;
  *test_filter.mutable_filters() = plan_.filters();
  if (std::ranges::count(waivers_, pb::Waiver::skip, &pb::Waiver::kind) > 0)
    *test_filter.mutable_waivers() = waivers_;
  test_filter.mutable_excuses()->Add(clearance.tests.begin(), clearance.tests.end());
  return test_filter;
}

Scheduler SchedulerFor(const pb::Plan& plan, const AgentTable& agent_table) {
  std::vector<AgentOffer> offers;
  for (int agent = 0; agent < agent_table.Size(); ++agent) {
    const pb::Hello& hello = agent_table.Hello(agent);
    offers.push_back({hello.host(), {hello.gpus().begin(), hello.gpus().end()}});
  }
  int slots = plan.jobs();
  for (const pb::Entry& entry : plan.entries())
    slots = std::max(slots, entry.jobs() > 1 ? entry.jobs() * entry.ranks() : 1);
  Scheduler scheduler(std::move(offers), slots);
  for (int agent = 0; agent < agent_table.Size(); ++agent) {
    if (agent_table.IsLost(agent)) scheduler.RemoveAgent(agent);
  }
  return scheduler;
}

}  // namespace rankwatch
