#include "runner/cluster/link/agent_table.h"

#include <gtest/gtest.h>

#include <thread>

#include "runner/verdict/results/interruption.h"

namespace rankwatch {
namespace {

TEST(AgentTable, StalledCoordinatorSuspectsASilentAgentAndGivesNoneUp) {
  AgentTable agent_table(2, [](int, const pb::Order&) {}, 0);
  std::this_thread::sleep_for(std::chrono::duration<double>(kSilenceOfTheLostS + 0.1));
  const std::vector<pb::AgentLost> silences = agent_table.LosePatience();
  ASSERT_EQ(silences.size(), 1U);
  EXPECT_FALSE(IsGivenUp(silences[0]));
  EXPECT_TRUE(agent_table.Tick().empty());
}

}  // namespace
}  // namespace rankwatch
