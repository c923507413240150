#include "runner/verdict/results/failure_rates.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "proto/causes.h"

namespace rankwatch {
namespace {

struct RateTally {
  pb::FailureRates::Rate rate;
  std::set<int> rounds;

  pb::FailureRates::Rate Conclude(int of_rounds) const {
    constexpr int kMostListed = 10;
    pb::FailureRates::Rate concluded = rate;
    for (const int round : rounds) {
      if (concluded.rounds_size() < kMostListed) concluded.add_rounds(round);
    }
    SetRate(static_cast<int>(rounds.size()), of_rounds, concluded);
    return concluded;
  }
};

bool TellsOfFailure(const Judgement& judgement) {
  return InfoOf(judgement.finding.cause()).kind != CauseInfo::Kind::kLeak;
}

}  // namespace

bool IsWorthKeeping(const GangResults& results) {
  return !results.problems.empty() || std::ranges::any_of(results.tests, HasFailed) ||
         std::ranges::any_of(results.judgements, TellsOfFailure);
}

pb::FailureRates FailureRatesOf(const std::string& entry, int rounds,
                                const std::multimap<int, const GangResults*>& kept) {
  RateTally red;
  std::map<std::pair<std::string, std::string>, RateTally> kinds;  // By signature, or else by test.
  const auto count = [&](int round, const std::string& signature, const std::string& test,
                         const std::string& summary, bool waived) {
    RateTally& tally = kinds[{signature, signature.empty() ? test : ""}];
    if (tally.rounds.empty()) {
      tally.rate.set_signature(signature);
      tally.rate.set_test(test);
      tally.rate.set_summary(summary);
    }
    tally.rate.set_waived(waived && (tally.rounds.empty() || tally.rate.waived()));
    tally.rounds.insert(round);
  };
  std::map<int, bool> counts;  // By round.
  for (const auto& [round, results] : kept) {
    counts[round] |=
        IsWorthKeeping(*results) ||
        std::ranges::count(results->tests, pb::Outcome::passed, &pb::TestResult::outcome) > 0;
    for (const pb::Problem& problem : results->problems) {
      count(round, "", "", problem.summary(), false);
      red.rounds.insert(round);
    }
    std::set<std::string> explained;
    for (const Judgement& judgement : results->judgements) {
      const pb::Finding& finding = judgement.finding;
      if (!TellsOfFailure(judgement)) continue;
      count(round, finding.signature(), finding.test(), finding.summary(), finding.has_waiver());
      if (finding.severity() == pb::Severity::error) red.rounds.insert(round);
      if (judgement.outcome != pb::Outcome::not_run) explained.insert(judgement.test);
    }
    for (const pb::TestResult& test : results->tests) {
      if (IsRed(test.outcome())) red.rounds.insert(round);
      if (HasFailed(test) && !explained.contains(test.id()))
        count(round, "", test.id(), test.message(), test.outcome() == pb::Outcome::waived);
    }
  }
  for (const auto& [round, counted] : counts) rounds -= counted ? 0 : 1;
  pb::FailureRates rates;
  rates.set_entry(entry);
  rates.set_rounds(rounds);
  *rates.mutable_red() = red.Conclude(rounds);
  for (const auto& [kind, tally] : kinds) *rates.add_kinds() = tally.Conclude(rounds);
  std::stable_sort(
      rates.mutable_kinds()->pointer_begin(), rates.mutable_kinds()->pointer_end(),
      [](const auto* one, const auto* other) { return one->failures() > other->failures(); });
  return rates;
}

void SetRate(int failures, int rounds, pb::FailureRates::Rate& rate) {
  constexpr double kZ = 1.959964;
  rate.set_failures(failures);
  rate.set_high(1);
  if (rounds == 0) return;
  const double n = rounds;
  const double share = failures / n;
  const double centre = (failures + (kZ * kZ / 2)) / (n + (kZ * kZ));
  const double reach = kZ * std::sqrt((n * share * (1 - share)) + (kZ * kZ / 4)) / (n + (kZ * kZ));
  rate.set_rate(share);
  rate.set_low(failures == 0 ? 0 : centre - reach);
  rate.set_high(failures == rounds ? 1 : centre + reach);
}

}  // namespace rankwatch
