#include "runner/schedule/sharing.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

namespace rankwatch {
namespace {

class SharingTest : public testing::Test {
 protected:
  void Add(const std::string& id, double own_s, const std::vector<int>& fixtures = {}) {
    ids_.push_back(id);
    pb::Timings::Test& test = *timings_.add_tests();
    test.set_id(id);
    test.set_own_s(static_cast<float>(own_s));
    test.mutable_fixtures()->Add(fixtures.begin(), fixtures.end());
  }

  // Those that are known come first in `ids_`.
  std::vector<double> Loads(const std::vector<int>& parts, int count) const {
    std::vector<double> loads(count);
    std::set<std::pair<int, int>> paid;
    for (int place = 0; const pb::Timings::Test& test : timings_.tests()) {
      const int part = parts.at(place++);
      loads.at(part) += test.own_s();
      for (const int fixture : test.fixtures())
        loads[part] += paid.emplace(part, fixture).second ? timings_.fixtures_s(fixture) : 0;
    }
    return loads;
  }

  double Longest(int count) const {
    return std::ranges::max(Loads(PartsOfTests(ids_, {timings_, count}), count));
  }

  // No division can be shorter.
  double Bound(int count) const {
    double total = std::reduce(timings_.fixtures_s().begin(), timings_.fixtures_s().end(), 0.0);
    double longest = 0;
    for (const pb::Timings::Test& test : timings_.tests()) {
      total += test.own_s();
      longest = std::max<double>(longest, test.own_s());
    }
    return std::max(longest, total / count);
  }

  std::vector<std::string> ids_;
  pb::Timings timings_;
  std::mt19937 random_{5};
};

TEST_F(SharingTest, DealsInTurnWithNoTimings) {
  ids_ = {"a", "b", "c"};
  EXPECT_EQ(PartsOfTests(ids_, {timings_, 2}), (std::vector{0, 1, 0}));
}

TEST_F(SharingTest, IsWithinFivePercentOfTheBestOnAHeavyTail) {
  std::lognormal_distribution<double> seconds(-2, 2.5);
  for (int test = 0; test < 10'000; ++test) Add(fmt::format("t{}", test), seconds(random_));
  for (const int count : {2, 8, 64}) EXPECT_LE(Longest(count), 1.05 * Bound(count)) << count;
}

TEST_F(SharingTest, IsSoWithCostlyFixturesToo) {
  std::lognormal_distribution<double> seconds(-1, 2);
  for (int file = 0; file < 100; ++file)
    timings_.add_fixtures_s(static_cast<float>(10 + (random_() % 90)));
  for (int test = 0; test < 10'000; ++test) {
    const int file = test < 3000 ? 0 : test % 100;  // The first is more than a shard can take.
    Add(fmt::format("f{}::t{}", file, test), seconds(random_), {file});
  }
  for (const int count : {2, 8, 16}) EXPECT_LE(Longest(count), 1.05 * Bound(count)) << count;
}

TEST_F(SharingTest, PaysForAFixtureTwiceOnlyWhereThatIsQuicker) {
  timings_.add_fixtures_s(10);
  timings_.add_fixtures_s(10);
  for (int test = 0; test < 8; ++test) Add(fmt::format("t{}", test), 1, {test % 2});
  EXPECT_DOUBLE_EQ(Longest(2), 14);
  EXPECT_DOUBLE_EQ(Longest(4), 12);
}

TEST_F(SharingTest, AFixtureOfAllKeepsNoOtherApart) {
  for (const float setup_s : {100, 10, 10}) timings_.add_fixtures_s(setup_s);
  for (int test = 0; test < 8; ++test) Add(fmt::format("t{}", test), 1, {0, 1 + (test % 2)});
  EXPECT_DOUBLE_EQ(Longest(2), 114);
}

TEST_F(SharingTest, AnUnknownTestCountsAsItsSiblings) {
  Add("f.py::test_large[a]", 9);
  for (const char* id : {"f.py::test_b", "f.py::test_c", "f.py::test_d"}) Add(id, 3);
  ids_.emplace_back("f.py::test_large[b]");
  const std::vector<int> parts = PartsOfTests(ids_, {timings_, 3});
  EXPECT_EQ(std::ranges::count(parts, parts.back()), 1);
}

TEST_F(SharingTest, HeedsOtherWorkAndTestsThatDoNotRun) {
  for (const char* id : {"a", "b", "c"}) Add(id, 1);
  EXPECT_EQ(PartsOfTests(ids_, {timings_, 2, {5, 0}}), (std::vector{1, 1, 1}));
  const auto parts =
      PartsOfTests(ids_, {timings_, 2, {}, [](const std::string& id) { return id != "b"; }});
  EXPECT_NE(parts[0], parts[2]);
}

}  // namespace
}  // namespace rankwatch
