#include "runner/cluster/link/node_clocks.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

namespace rankwatch {
namespace {

TEST(NodeClocks, OwnClockIsExact) {
  NodeClocks clocks("own", 500);
  EXPECT_FALSE(clocks.Measure("own", 1000, 590, 1100));
  EXPECT_EQ(clocks.Offset("own"), 500);
}

TEST(NodeClocks, SlowAnswerChangesNothing) {
  NodeClocks clocks("own", 0);
  EXPECT_TRUE(clocks.Measure("far", 1000, 50, 1100));
  EXPECT_FALSE(clocks.Measure("far", 2000, 1990, 3000));
  EXPECT_EQ(clocks.Offset("far"), 1000);
}

TEST(NodeClocks, FollowsAClockThatIsMinutesOffAndDrifts) {
  constexpr Nanos kLatency = kMillisecond;
  for (const int parts_per_million : {-200, 200}) {
    NodeClocks clocks("own", 0);
    std::mt19937 random(parts_per_million);
    std::uniform_int_distribution<Nanos> delay(0, kLatency);
    for (Nanos sent = 0; sent < 3600 * kSecond; sent += 100 * kMillisecond) {
      const Nanos read = sent + delay(random);
      const Nanos offset = (420 * kSecond) + (read / 1'000'000 * parts_per_million);
      clocks.Measure("far", sent, read - offset, read + delay(random));
      ASSERT_LE(std::abs(clocks.Offset("far") - offset), kLatency) << sent;
    }
  }
}

}  // namespace
}  // namespace rankwatch
