#include "runner/run_folder/new_folder.h"

#include <gmock/gmock.h>

#include <future>
#include <latch>
#include <vector>

#include "runner/os/scratch_folder.h"
#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

// The launches of those who got the folder, when all ask at once.
std::vector<std::string> WinnersOfRace(const std::vector<std::string>& launches) {
  const ScratchFolder scratch;
  std::latch start(std::ssize(launches));
  std::vector<std::future<void>> racers;
  for (const std::string& launch : launches) {
    racers.push_back(std::async(std::launch::async, [&] {
      start.arrive_and_wait();
      TakeNewFolder(scratch.Path() / "runs" / "out", launch);
    }));
  }
  std::vector<std::string> winners;
  for (size_t racer = 0; racer < racers.size(); ++racer) {
    try {
      racers[racer].get();
      winners.push_back(launches[racer]);
    } catch (const InputError& refusal) {
      EXPECT_THAT(refusal.what(), testing::HasSubstr("is not empty"));
    }
  }
  return winners;
}

constexpr int kRaces = 100;

TEST(NewFolder, GoesToOneOfSeveralRuns) {
  for (int race = 0; race < kRaces; ++race) ASSERT_EQ(WinnersOfRace({"", "", ""}).size(), 1);
}

TEST(NewFolder, GoesToAllRanksOfALaunch) {
  for (int race = 0; race < kRaces; ++race) ASSERT_EQ(WinnersOfRace({"a", "a", "a"}).size(), 3);
}

TEST(NewFolder, IsNeverSharedBetweenLaunches) {
  for (int race = 0; race < kRaces; ++race) {
    const std::vector<std::string> winners = WinnersOfRace({"a", "b", "", "a", "b"});
    ASSERT_FALSE(winners.empty());
    ASSERT_THAT(winners, testing::Each(winners[0]));
  }
}

}  // namespace
}  // namespace rankwatch
