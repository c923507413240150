#include "runner/history/trend.h"

#include <algorithm>
#include <cmath>

#include "runner/history/median.h"

namespace rankwatch {

Trend TrendOf(std::string_view results) {
  using Status = pb::History::Status;
  constexpr double kChance = 0.01;
  std::vector<size_t> told;
  for (size_t run = 0; run < results.size(); ++run) {
    if (IsTelling(results[run])) told.push_back(run);
  }
  // It has only ever been failed by the infrastructure.
  if (told.empty()) return {Status::broken, std::min(results.find('I'), results.size() - 1)};
  const auto first_failure =
      std::ranges::find_if(told, [&](size_t run) { return IsFailure(results[run]); });
  if (first_failure == told.end()) return {Status::passing, told.front()};
  const Trend intermittent{Status::intermittent, *first_failure};
  const bool is_red = results[told.back()] != 'P';
  size_t before = told.size();  // Those before the latest results that are all alike.
  while (before > 0 && results[told[before - 1]] != 'K' &&
         (results[told[before - 1]] != 'P') == is_red)
    --before;
  const size_t streak = told.size() - before;
  if (streak == 0) return intermittent;

  // A flaky run is a failure and a pass.
  int failures = 0;
  int flakes = 0;
  int episodes = 0;
  for (size_t at = 0; at < before; ++at) {
    if (!IsFailure(results[told[at]])) continue;
    ++failures;
    flakes += static_cast<int>(results[told[at]] == 'K');
    episodes += static_cast<int>(at == 0 || !IsFailure(results[told[at - 1]]));
  }
  const double rate = before == 0 ? 0 : failures / static_cast<double>(before + flakes);
  const bool was_broken_once = episodes == 1 && flakes == 0 && failures > 1;
  const bool is_beyond_chance = std::pow(is_red ? rate : 1 - rate, streak) < kChance &&
                                (!is_red || streak > 1 || failures == 0);
  const bool has_changed_again = was_broken_once && (!is_red || streak > 1);
  if (!has_changed_again && !is_beyond_chance) return intermittent;
  if (!is_red) return {Status::fixed, told[before]};
  return {Status::broken, told[before],
          before > 0 ? std::optional(told[before - 1]) : std::nullopt};
}

std::optional<Slowdown> SlowdownOf(std::span<const double> durations_s) {
  constexpr double kFactor = 1.5;
  constexpr double kLeastGrowthS = 0.1;
  const size_t half = durations_s.size() / 2;
  if (half < 2) return std::nullopt;
  const double before_s =
      Median({durations_s.begin(), durations_s.begin() + std::ssize(durations_s) / 2});
  const double bound_s = std::max(before_s * kFactor, before_s + kLeastGrowthS);
  size_t since = durations_s.size();
  while (since > 0 && durations_s[since - 1] > bound_s) --since;
  // The more often it was as slow before, the longer it must have stayed so.
  const auto earlier = durations_s.first(since);
  const double rate = static_cast<double>(std::ranges::count_if(
                          earlier, [&](double one) { return one > bound_s; })) /
                      static_cast<double>(since);
  const auto slow = durations_s.subspan(since);
  if (slow.size() < std::min<size_t>(half, 3) || std::pow(rate, slow.size()) > 0.001)
    return std::nullopt;
  return Slowdown{before_s, Median({slow.begin(), slow.end()}), since};
}

bool IsTied(int failures, int with, int runs) {
  // Fisher's exact test, for a table with an empty cell.
  double chance = 1;
  for (int drawn = 0; drawn < failures; ++drawn)
    chance *= static_cast<double>(with - drawn) / (runs - drawn);
  return failures > 1 && chance < 0.0501;
}

}  // namespace rankwatch
