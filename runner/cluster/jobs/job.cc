#include "runner/cluster/jobs/job.h"

#include <algorithm>
#include <utility>

#include "runner/framework/framework.h"

namespace rankwatch {

Job::Job(const pb::Plan& plan, const pb::Entry& entry, int index, int round, const Verdict& verdict)
    : plan_(plan), entry_(entry), index_(index), round_(round) {
  const bool was_finished = round == 0 && verdict.IsJobFinished(entry.name(), index);
  bool has_gangs = false;
  if (round == 0) {
    for (const auto& [id, gang] : verdict.Gangs()) {
      if (gang.start.entry() != entry.name() || gang.start.job() != index) continue;
      ledger_.Resume(gang, verdict.ResultsOfGang(id));
      has_gangs = true;
    }
  }
  if (was_finished) ledger_.DropRetries();
  const bool is_done = was_finished && (ledger_.HasResumedAll() || !has_gangs);
  const bool has_run = !FrameworkOf(entry).has_tests && ledger_.Tests().resumed;
  policy_ = std::make_unique<EachTestOnce>(entry, is_done || has_run);
  next_ = policy_->Next(ledger_, GangSpec());
}

Job::Launch Job::TakeLaunch() {
  LaunchPolicy::Choice& choice = next_.value();
  Launch launch{std::move(choice.gang), std::move(choice.spec)};
  launch.gang.set_entry(entry_.name());
  launch.gang.set_ranks(entry_.ranks());
  launch.gang.set_listing(launch.spec.listing());
  launch.gang.set_job(index_);
  launch.gang.set_round(round_);
  return launch;
}

void Job::Conclude(const GangRecord& gang, const GangResults& results) {
  policy_->Note(gang, results, ledger_.Apply(gang, results));
  if (gang.cut_short && gang.start.attempt() == 0) left_tests_behind_ = true;
  next_ = policy_->Next(ledger_, GangSpec());
}

pb::WorkerSpec Job::GangSpec() const {
  pb::WorkerSpec spec;
  *spec.mutable_entry() = entry_;
  *spec.mutable_log_patterns() = plan_.log_patterns();
  spec.set_tier(plan_.witness());

  spec.set_debug(plan_.debug());
  spec.set_cuda_dumps(plan_.cuda_dumps());
  spec.set_core_budget_bytes(plan_.core_budget_bytes());
  spec.set_in_step(plan_.fail_fast());  // So that no test starts after a red one.
  if (entry_.in_order()) *spec.mutable_selection()->mutable_order() = entry_.only();
  const int shards = std::max(1, entry_.shard().count());
  if (shards * entry_.jobs() > 1) {
    spec.mutable_selection()->mutable_part()->set_count(entry_.jobs());
    spec.mutable_selection()->mutable_part()->set_index(index_);
  }
  return spec;
}

}  // namespace rankwatch
