#include "runner/cluster/jobs/launch_policy.h"

#include <algorithm>
#include <utility>

#include "runner/framework/framework.h"
#include "runner/verdict/gpu/gpu_evidence.h"

namespace rankwatch {
namespace {

// Whether a launch was ended by something that the next may well be spared.
bool WasLost(const GangResults& results) {
  return std::ranges::any_of(results.judgements, [](const Judgement& judgement) {
    const pb::Finding& finding = judgement.finding;
    const bool killed = finding.cause() == pb::Cause::killed ||
                        finding.cause() == pb::Cause::host_oom || finding.signal() == "SIGKILL";
    return killed && judgement.outcome != pb::Outcome::not_run &&
           finding.sender().relation() != pb::Sender::SELF;
  });
}

}  // namespace

std::optional<LaunchPolicy::Choice> EachTestOnce::Next(const TestLedger& ledger,
                                                       pb::WorkerSpec spec) const {
  if (const std::optional<TestLedger::Retry> retry = ledger.NextRetry()) {
    FrameworkOf(entry_).select_retry(ledger.Tests(), retry->tests, spec);
    if (std::ranges::any_of(retry->tests,
                            [&](const std::string& test) { return of_gpu_.contains(test); }))
      spec.set_cuda_dumps(true);
    Choice choice{std::move(spec)};
    choice.hosts_to_avoid = retry->hosts_to_avoid;
    choice.gang.set_attempt(retry->attempt);
    choice.gang.set_provisional(retry->provisional);
    choice.gang.mutable_confirms()->Assign(retry->confirms.begin(), retry->confirms.end());
    return choice;
  }
  const bool only_reports = owes_coverage_ && !ledger.AnyPending();
  if (!HasFirstTries(ledger) && !only_reports) return std::nullopt;
  FrameworkOf(entry_).select_pending(ledger.Tests(), spec);
  Choice choice{std::move(spec)};
  for (const auto& [fixture, signature] : ledger.GivenUp()) {
    choice.spec.mutable_selection()->add_given_up(fixture);
    (*choice.gang.mutable_given_up())[fixture] = signature;
  }
  return choice;
}

void EachTestOnce::Note(const GangRecord& gang, const GangResults& results,
                        const TestLedger::Change& change) {
  owes_coverage_ = gang.session.measures_coverage() && !gang.EndedInOrder() && !gang.cut_short &&
                   (change.settled || gang.start.attempt() > 0);
  if (gang.start.attempt() > 0) return;
  for (const Judgement& one : results.judgements) {
    if (NeedsCudaDump(one.finding)) of_gpu_.insert(one.test);
  }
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
  if (gang.StoodAside() && !IsOneOfMany(entry_, gang)) {
    exhausted_ = true;
    held_back_ = false;
    return;
  }
  const bool orderly = gang.EndedInOrder() && !change.found_fatal_file;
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
      max_failures_ > 0 && std::ranges::any_of(gang.tests, &TestRecord::FirstFailure);
  constexpr int kMostFruitless = 2;
  fruitless_ = progressed ? 0 : fruitless_ + 1;
  const bool may_get_further =
      progressed || (!orderly && fruitless_ <= kMostFruitless && WasLost(results));
  exhausted_ =
      !has_tests || (orderly && !RunsOneByOne(entry_) && !stopped_at_failure) || !may_get_further;
}

bool EachTestOnce::HasFirstTries(const TestLedger& ledger) const {
  const bool told_to_stop = max_failures_ > 0 && ledger.RedCount() >= max_failures_;
  const bool any_pending = ledger.AnyPending();
  if (held_back_ && ledger.RedCount() == 0 && (any_pending || IsScripted(entry_))) return true;
  return !exhausted_ && !told_to_stop && any_pending;
}

}  // namespace rankwatch
