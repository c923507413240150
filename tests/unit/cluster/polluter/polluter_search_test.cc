#include "runner/cluster/polluter/polluter_search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace rankwatch {
namespace {

using Trial = PolluterSearch::Trial;

struct Searched {
  PolluterSearch::Result result;
  int rounds = 0;
};

// `fails` gets a trial, and all that run beside it.
Searched Search(int slots, int count, const auto& fails, const std::vector<int>& suspects = {}) {
  Searched searched;
  const auto round = [&](const std::vector<Trial>& trials) {
    ++searched.rounds;
    EXPECT_LE(std::ssize(trials), slots);
    std::vector<bool> reds;
    for (const Trial& trial : trials) {
      EXPECT_TRUE(std::ranges::is_sorted(trial));
      reds.push_back(fails(trial, trials));
    }
    return reds;
  };
  searched.result = PolluterSearch(slots, round).Find(count, suspects);
  return searched;
}

auto Behind(const Trial& polluters) {
  return [polluters](const Trial& trial, const auto& /*all*/) {
    return std::ranges::includes(trial, polluters);
  };
}

TEST(PolluterSearch, FindsAnyOneOfAThousandInSixRoundsOnEightSlots) {
  for (int polluter = 0; polluter < 1000; ++polluter) {
    const Searched searched = Search(8, 1000, Behind({polluter}), {999, 998, 997});
    ASSERT_EQ(searched.result.polluters, Trial{polluter});
    ASSERT_LE(searched.rounds, 6);
  }
}

TEST(PolluterSearch, TriesASuspectFirst) {
  EXPECT_EQ(Search(8, 1000, Behind({617}), {617}).rounds, 3);
}

TEST(PolluterSearch, FindsSeveralOnAnyNumberOfSlots) {
  for (const int slots : {1, 2, 3, 8}) {
    for (const Trial& polluters :
         {Trial{0, 99}, Trial{41, 42}, Trial{3, 50, 51}, Trial{0}, Trial{0, 1}})
      EXPECT_EQ(Search(slots, 100, Behind(polluters)).result.polluters, polluters) << slots;
  }
}

TEST(PolluterSearch, TellsATestThatFailsAlone) {
  for (const int count : {0, 50})
    EXPECT_EQ(Search(8, count, Behind({})).result.verdict, pb::PolluterResult::fails_alone);
}

TEST(PolluterSearch, BlamesNobodyForARareOrRandomFailure) {
  EXPECT_EQ(Search(8, 50, Behind({50})).result.verdict, pb::PolluterResult::too_seldom);
  int misled = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const auto by_chance = [&](const auto& /*trial*/, const auto& /*all*/) {
      return random() % 4 == 0;
    };
    misled +=
        static_cast<int>(Search(8, 50, by_chance).result.verdict != pb::PolluterResult::too_seldom);
  }
  EXPECT_LE(misled, 4);  // A long run of reds can come by chance.
}

TEST(PolluterSearch, TellsOfStateThatOutlastsATrial) {
  bool is_on_disk = false;
  const auto over_a_file = [&](const Trial& trial, const auto& /*all*/) {
    return is_on_disk = is_on_disk || std::ranges::count(trial, 7) > 0;
  };
  EXPECT_EQ(Search(4, 50, over_a_file).result.verdict, pb::PolluterResult::lasting_state);
}

TEST(PolluterSearch, GoesOneByOneWhereTrialsDisturbEachOther) {
  const auto over_a_port = [](const Trial& /*trial*/, const std::vector<Trial>& all) {
    return std::ranges::any_of(all,
                               [](const Trial& one) { return std::ranges::count(one, 7) > 0; });
  };
  EXPECT_EQ(Search(8, 50, over_a_port).result.polluters, Trial{7});
}

}  // namespace
}  // namespace rankwatch
