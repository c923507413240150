#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <map>
#include <random>
#include <span>

#include "runner/schedule/scheduler.h"
#include "tests/unit/schedule/demands.h"

namespace rankwatch {
namespace {

// The least makespan of all ways to add `durations` to the GPUs' `loads`.
int Optimum(std::span<const int> durations, std::vector<int>& loads) {
  if (durations.empty()) return std::ranges::max(loads);
  int best = std::numeric_limits<int>::max();
  for (int& load : loads) {
    load += durations.front();
    best = std::min(best, Optimum(durations.subspan(1), loads));
    load -= durations.front();
    if (load == 0) break;  // Idle GPUs are all alike.
  }
  return best;
}

int Makespan(const std::vector<int>& durations, int gpus) {
  Scheduler scheduler({Offer("a", gpus / 2), Offer("b", gpus - (gpus / 2))}, 0);
  for (int i = 0; i < std::ssize(durations); ++i) scheduler.Submit(i, GpuGang(1, 1, durations[i]));
  std::multimap<int, int> tickets_by_end;
  int now = 0;
  while (!scheduler.Idle()) {
    for (const Grant& grant : scheduler.TakeGrants()) {
      tickets_by_end.emplace(now + durations[grant.ticket], grant.ticket);
    }
    const auto next = tickets_by_end.extract(tickets_by_end.begin());
    now = next.key();
    scheduler.Release(next.mapped());
  }
  return now;
}

TEST(Makespan, IsWithinFourThirdsOfTheOptimum) {
  for (int seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    std::vector<int> durations(1 + (random() % 9));
    for (int& duration : durations) duration = std::uniform_int_distribution(1, 30)(random);
    const int gpus = std::uniform_int_distribution(2, 4)(random);
    std::vector<int> loads(gpus);
    EXPECT_LE(3 * Makespan(durations, gpus), 4 * Optimum(durations, loads)) << "seed " << seed;
  }
}

TEST(Makespan, OfTheWorstCaseForLongestFirst) {
  const std::vector<int> durations = {2, 2, 2, 3, 3};
  std::vector<int> loads(2);
  EXPECT_EQ(Optimum(durations, loads), 6);
  EXPECT_EQ(Makespan(durations, 2), 7);
}

}  // namespace
}  // namespace rankwatch
