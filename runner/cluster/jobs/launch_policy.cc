#include "runner/cluster/jobs/launch_policy.h"

#include <algorithm>
#include <utility>

#include "runner/framework/framework.h"

namespace rankwatch {

std::optional<LaunchPolicy::Choice> EachTestOnce::Next(const TestLedger& ledger,
                                                       pb::WorkerSpec spec) const {
  if (const std::optional<TestLedger::Retry> retry = ledger.NextRetry()) {
    FrameworkOf(entry_).select_retry(ledger.Tests(), retry->test, spec);
    return Choice{std::move(spec), retry->attempt};
  }
  if (!HasFirstTries(ledger)) return std::nullopt;
  FrameworkOf(entry_).select_pending(ledger.Tests(), spec);
  return Choice{std::move(spec)};
}

void EachTestOnce::Note(const GangRecord& gang, const GangResults& results,
                        const TestLedger::Change& change) {
  if (gang.start.attempt() > 0) return;
  const bool has_tests = FrameworkOf(entry_).has_tests;
  max_failures_ = std::max(max_failures_, gang.max_failures);
  if (gang.cut_short) {
    exhausted_ = !has_tests && change.settled;
    return;
  }
  if (gang.start.listing()) {
    exhausted_ = !gang.collected;
    return;
  }
  const bool orderly = std::ranges::all_of(gang.workers, [](const auto& worker) {
    return worker.second.start.wireup() || worker.second.session_status;
  });
  const bool progressed = change.was_collected
                              ? change.fewer_pending || (change.found_tests && change.settled)
                              : change.settled;
  // A file that fails to import, --stepwise and a script's && all stop at a failure.
  const bool any_waived = std::ranges::any_of(
      results.judgements, [](const Judgement& one) { return one.finding.has_waiver(); });
  held_back_ =
      has_tests && progressed && (any_waived || std::ranges::any_of(results.tests, HasFailed));
  // pytest's -x also stops at a failure that a waiver or a retry then forgives.
  const bool stopped_at_failure =
      max_failures_ > 0 && std::ranges::any_of(gang.tests, [](const auto& test) {
        return !test.second.failures.empty();
      });
  exhausted_ =
      !has_tests || (orderly && !RunsOneByOne(entry_) && !stopped_at_failure) || !progressed;
}

bool EachTestOnce::HasFirstTries(const TestLedger& ledger) const {
  const bool told_to_stop = max_failures_ > 0 && ledger.RedCount() >= max_failures_;
  const bool any_pending = ledger.AnyPending();
  if (held_back_ && ledger.RedCount() == 0 && (any_pending || IsScripted(entry_))) return true;
  return !exhausted_ && !told_to_stop && any_pending;
}

}  // namespace rankwatch
