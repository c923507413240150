#include "runner/cluster/jobs/fixture_deaths.h"

#include <gmock/gmock.h>

namespace rankwatch {
namespace {

GangResults Death(const std::string& test, pb::Phase::Value phase,
                  const std::string& signature = "s") {
  Judgement judgement{.test = test, .fixture = "server@m"};
  judgement.finding.set_phase(phase);
  judgement.finding.set_signature(signature);
  return {.judgements = {judgement}};
}

size_t GivenUpAfter(const std::vector<GangResults>& launches,
                    const std::set<std::string>& red = {"a", "b"}) {
  FixtureDeaths deaths;
  for (const GangResults& results : launches) deaths.Note(results);
  return deaths.GivenUp(red).size();
}

TEST(FixtureDeaths, GiveUpAtTheSecondWithOneSignature) {
  EXPECT_EQ(GivenUpAfter({Death("a", pb::Phase::setup)}), 0U);
  EXPECT_EQ(GivenUpAfter({Death("a", pb::Phase::setup), Death("a", pb::Phase::setup)}), 1U);
  EXPECT_EQ(GivenUpAfter({Death("a", pb::Phase::call), Death("b", pb::Phase::call)}), 1U);
  EXPECT_EQ(GivenUpAfter({Death("a", pb::Phase::setup), Death("b", pb::Phase::setup, "other")}),
            0U);
}

TEST(FixtureDeaths, CountNeitherTheRetryOfOneKillerNorAFlakyTest) {
  EXPECT_EQ(GivenUpAfter({Death("a", pb::Phase::call), Death("a", pb::Phase::call)}), 0U);
  EXPECT_EQ(GivenUpAfter({Death("a", pb::Phase::setup), Death("b", pb::Phase::setup)}, {"b"}), 0U);
}

}  // namespace
}  // namespace rankwatch
