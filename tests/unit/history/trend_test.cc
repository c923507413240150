#include "runner/history/trend.h"

#include <gtest/gtest.h>

#include <string>

namespace rankwatch {
namespace {

std::string Told(const std::string& results) {
  const Trend trend = TrendOf(results);
  return pb::History::Status::Value_Name(trend.status) + " " + std::to_string(trend.since);
}

TEST(Trend, TellsAChangeFromChance) {
  const std::string quiet(40, 'P');
  EXPECT_EQ(Told("-PPIP"), "passing 1");
  EXPECT_EQ(Told("PPPC-IF"), "broken 3");
  EXPECT_EQ(Told("F"), "broken 0");
  EXPECT_EQ(Told("PFFPPFF"), "broken 5");
  EXPECT_EQ(Told("PFPPPFPPPPFFFFF"), "broken 10");
  EXPECT_EQ(Told("PFPPFP"), "intermittent 1");
  EXPECT_EQ(Told("PFPPFPFF"), "intermittent 1");
  EXPECT_EQ(Told("PPFP"), "intermittent 2");
  EXPECT_EQ(Told("PFFPPF"), "intermittent 1");
  EXPECT_EQ(Told("PF" + quiet + quiet + quiet + "F"), "intermittent 1");
  EXPECT_EQ(Told("KP"), "intermittent 0");
  EXPECT_EQ(Told("PPK"), "intermittent 2");
  EXPECT_EQ(Told("FP"), "fixed 1");
  EXPECT_EQ(Told("PPFFP"), "fixed 4");
  EXPECT_EQ(Told("PFPPF" + quiet), "fixed 5");
  EXPECT_EQ(Told("II"), "broken 0");
}

TEST(Trend, ASlowdownLasts) {
  const std::optional<Slowdown> slower = SlowdownOf(std::vector{1.0, 1.1, 0.9, 2.0, 2.2, 2.1});
  ASSERT_TRUE(slower);
  EXPECT_EQ(slower->since, 3);
  EXPECT_FALSE(SlowdownOf(std::vector{1.0, 1.0, 1.0, 1.0, 1.0, 5.0}));
  EXPECT_FALSE(SlowdownOf(std::vector{0.001, 0.001, 0.001, 0.01, 0.01, 0.01}));
  EXPECT_FALSE(SlowdownOf(std::vector{1.0, 3.0, 1.0, 1.0, 3.0, 1.0, 1.0, 3.0, 3.0, 3.0}));
}

}  // namespace
}  // namespace rankwatch
