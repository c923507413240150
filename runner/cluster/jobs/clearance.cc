#include "runner/cluster/jobs/clearance.h"

#include <algorithm>

#include "runner/requirements/admission.h"
#include "runner/waiver/sieve.h"

namespace rankwatch {

Doorkeeper::Doorkeeper(const pb::Plan& plan, std::span<const pb::NodeFacts> nodes)
    : plan_(plan),
      nodes_(nodes),
      waivers_(plan.run_waived() ? Waivers() : WaiversOfPlatform(plan, nodes)),
      index_(waivers_) {}

Clearance Doorkeeper::Clear(const pb::Entry& entry) const {
  Admission admission = Admit(plan_, entry, nodes_);
  Clearance clearance{
      .excuse = ExcuseBy(index_.OfEntry(entry.name())),
      .demand = {entry.ranks(), entry.gpus(), entry.expected_duration_s() / entry.jobs(),
                 std::move(admission.hosts)},
      .tests = std::move(admission.tests)};
  if (!clearance.excuse) clearance.excuse = admission.excuse;
  // A plain command is its own only test.
  if (!clearance.excuse && entry.framework() == pb::Framework::command) {
    pb::Sieve own;
    own.mutable_excuses()->Add(clearance.tests.begin(), clearance.tests.end());
    clearance.excuse = Sieve(own, entry).ExcuseOf(entry.name());
  }
  return clearance;
}

pb::Sieve Doorkeeper::SieveFor(const Clearance& clearance) const {
  pb::Sieve sieve;
  *sieve.mutable_filters() = plan_.filters();
  if (std::ranges::count(waivers_, pb::Waiver::skip, &pb::Waiver::kind) > 0)
    *sieve.mutable_waivers() = waivers_;
  sieve.mutable_excuses()->Add(clearance.tests.begin(), clearance.tests.end());
  return sieve;
}

Scheduler SchedulerFor(const pb::Plan& plan, const Roster& roster) {
  std::vector<AgentOffer> offers;
  for (int agent = 0; agent < roster.Size(); ++agent) {
    const pb::Hello& hello = roster.Hello(agent);
    offers.push_back({hello.host(), {hello.gpus().begin(), hello.gpus().end()}});
  }
  int slots = plan.jobs();
  for (const pb::Entry& entry : plan.entries())
    slots = std::max(slots, entry.jobs() > 1 ? entry.jobs() * entry.ranks() : 1);
  Scheduler scheduler(std::move(offers), slots);
  for (int agent = 0; agent < roster.Size(); ++agent) {
    if (roster.IsLost(agent)) scheduler.RemoveAgent(agent);
  }
  return scheduler;
}

}  // namespace rankwatch
