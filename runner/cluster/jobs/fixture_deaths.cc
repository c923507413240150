#include "runner/cluster/jobs/fixture_deaths.h"

#include <algorithm>

namespace rankwatch {

void FixtureDeaths::Note(const GangResults& results) {
  for (const Judgement& judgement : results.judgements) {
    const pb::Finding& finding = judgement.finding;
    if (judgement.fixture.empty() || finding.severity() != pb::Severity::error) continue;
    std::multiset<std::string>& tests = deaths_[{judgement.fixture, finding.signature()}];
    if (finding.phase() == pb::Phase::setup || !tests.contains(judgement.test))
      tests.insert(judgement.test);
  }
}

std::map<std::string, std::string> FixtureDeaths::GivenUp(const std::set<std::string>& red) const {
  std::map<std::string, std::string> given_up;
  for (const auto& [bug, tests] : deaths_) {
    if (std::ranges::count_if(tests, [&](const std::string& test) { return red.contains(test); }) >
        1)
      given_up.insert(bug);
  }
  return given_up;
}

}  // namespace rankwatch
