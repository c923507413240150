#include "runner/run_folder/long_tests.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "proto/standstill.h"
#include "runner/text/phrases.h"

namespace rankwatch {

std::vector<LongTests::Note> LongTests::Due(const Verdict& verdict,
                                            const std::set<int>& running_gangs, std::int64_t now) {
  constexpr double kFirstS = 30;
  constexpr double kMinuteS = 60;
  std::vector<Note> notes;
  const auto earlier = std::exchange(next_s_, {});
  for (const int id : running_gangs) {
    const GangRecord& gang = verdict.Gangs().at(id);
    std::set<std::string> tests;
    for (const auto& [number, worker] : gang.workers)
      tests.insert(worker.running.begin(), worker.running.end());
    for (const std::string& test : tests) {
      const auto known = earlier.find({id, test});
      double& next_s = next_s_[{id, test}] = known == earlier.end() ? kFirstS : known->second;
      const double age_s = Seconds(now - gang.Test(test)->started);
      if (age_s < next_s) continue;
      const double step_s = age_s < 10 * kMinuteS ? kMinuteS : 5 * kMinuteS;
      next_s = (std::floor(age_s / step_s) + 1) * step_s;
      const std::optional<std::int64_t> since = gang.StalledSince(kStandstillS);
      notes.push_back({fmt::format("{} ({})", test, SecondsPhrase(age_s)),
                       since ? "stalled for " + SecondsPhrase(Seconds(now - *since)) : "working"});
    }
  }
  return notes;
}

}  // namespace rankwatch
