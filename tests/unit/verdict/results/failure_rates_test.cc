#include "runner/verdict/results/failure_rates.h"

#include <gtest/gtest.h>

namespace rankwatch {
namespace {

TEST(SetRate, GivesWilsonsInterval) {
  for (const auto& [failures, rounds, low, high] : {std::tuple(0, 100, 0.0, 0.0370),
                                                    {3, 60, 0.0171, 0.1370},
                                                    {5, 10, 0.2366, 0.7634},
                                                    {10, 10, 0.7225, 1.0},
                                                    {0, 0, 0.0, 1.0}}) {
    pb::FailureRates::Rate rate;
    SetRate(failures, rounds, rate);
    EXPECT_NEAR(rate.low(), low, 1e-4) << failures << " of " << rounds;
    EXPECT_NEAR(rate.high(), high, 1e-4) << failures << " of " << rounds;
  }
}

TEST(FailureRatesOf, LeavesOutEmptyRoundsAndCountsAProblemAsRed) {
  const auto with = [](pb::Outcome::Value outcome) {
    GangResults results;
    pb::TestResult test;
    test.set_outcome(outcome);
    results.tests.push_back(test);
    return results;
  };
  const GangResults passed = with(pb::Outcome::passed);
  const GangResults skipped = with(pb::Outcome::skipped);
  const GangResults listed = with(pb::Outcome::not_run);
  GangResults refused;
  refused.problems.emplace_back().set_summary("no test ran");
  const pb::FailureRates rates =
      FailureRatesOf("e", 5, {{1, &listed}, {1, &passed}, {2, &skipped}, {3, &refused}});
  EXPECT_EQ(rates.rounds(), 4);
  EXPECT_EQ(rates.red().rate(), 0.25);
  ASSERT_EQ(rates.kinds_size(), 1);
  EXPECT_EQ(rates.kinds(0).summary(), "no test ran");
}

}  // namespace
}  // namespace rankwatch
