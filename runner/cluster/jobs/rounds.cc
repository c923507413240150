#include "runner/cluster/jobs/rounds.h"

#include "runner/verdict/results/failure_rates.h"

namespace rankwatch {

bool Rounds::MayStart(const std::string& entry, int round) const {
  constexpr int kMostIdleRounds = 3;
  const bool counted_out = bounds_.count() > 0 && round > bounds_.count();
  const bool timed_out = round > 1 && bounds_.duration_s() > 0 &&
                         ToSeconds(MonotonicNow() - started_) >= bounds_.duration_s();
  const bool hopeless = !proven_.contains(entry) && idle_rounds_.contains(entry) &&
                        idle_rounds_.at(entry) >= kMostIdleRounds;
  return !counted_out && !timed_out && !(bounds_.until_failure() && any_red_) && !hopeless;
}

void Rounds::Note(const GangRecord& gang, const GangResults& results) {
  const Round round(gang.start.entry(), gang.start.round());
  if (IsWorthKeeping(results)) eventful_.insert(round);
  any_red_ = any_red_ || (!results.problems.empty() && !gang.cut_short);
  for (const pb::TestResult& test : results.tests) {
    if (gang.excused.contains(test.id())) continue;
    any_red_ = any_red_ || IsRed(test.outcome());
    if (test.outcome() != pb::Outcome::skipped && test.outcome() != pb::Outcome::not_run)
      with_tests_.insert(round);
  }
  for (const Judgement& judgement : results.judgements) {
    any_red_ = any_red_ || judgement.finding.severity() == pb::Severity::error;
    if (judgement.outcome != pb::Outcome::not_run) with_tests_.insert(round);
  }
  if (with_tests_.contains(round)) proven_.insert(round.first);
}

pb::RoundFinished Rounds::Finish(const std::string& entry, int round) {
  const bool idle = with_tests_.erase({entry, round}) == 0;
  if (idle) ++idle_rounds_[entry];
  pb::RoundFinished finished;
  finished.set_entry(entry);
  finished.set_round(round);
  // The first names the tests, and an idle one must not pass for a green one.
  finished.set_kept(eventful_.erase({entry, round}) > 0 || round == 1 || idle);
  return finished;
}

}  // namespace rankwatch
