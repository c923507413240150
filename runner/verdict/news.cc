#include "runner/verdict/news.h"

#include <fmt/format.h>

#include "runner/verdict/incident.h"
#include "runner/verdict/place.h"

namespace rankwatch {

NewsDesk::News NewsDesk::Read(const Verdict& verdict, const pb::Event& event) {
  News news;
  if (event.gang() == 0) return news;
  const GangRecord& gang = verdict.Gangs().at(event.gang());
  for (const pb::TestName& test : event.tests_collected().tests())
    known_tests_.emplace(gang.start.entry(), test.id());
  if (event.test_failed().passed_limit_s() > 0)
    troubled_.emplace(event.gang(), event.test_failed().tests(0));

  if (const auto diagnosis = event.has_ending() ? Diagnose(event.ending()) : std::nullopt) {
    const pb::Ending& ending = event.ending();
    const TestChain& tests = ending.process().whereabouts().tests();
    troubled_.emplace(event.gang(), tests.empty() ? gang.TestAt(event.time_ns()) : tests[0]);
    if (!EndsWorker(ending) && !IsFromOutside(ending) && !ending.has_parent_death() &&
        !tests.empty()) {
      const std::string place = PlaceOf(ThreadOf(ending.process(), ending.tid()));
      news.alert = fmt::format(
          "{} {}{}; {} is still running", SubjectOf(gang, event.worker(), ending.process()),
          diagnosis->predicate,
          place.empty() || diagnosis->cause == pb::Cause::hang ? "" : " in " + place, tests[0]);
    }
  } else if (event.test_finished().tests_size() == 1) {
    const std::string& id = event.test_finished().tests(0);
    if (!gang.IsSettled(*gang.Test(id))) return news;
    std::vector<Judgement> judgements;
    if (troubled_.contains({event.gang(), id}))
      judgements = JudgeGang(verdict.Run(), verdict.EntryOf(gang), gang);
    Tell(ResultOf(id, gang, judgements), news);
    for (const Judgement& judgement : judgements) {
      if (judgement.test == id) Tell(event.gang(), judgement, news);
    }
  } else if (event.has_gang_ended()) {
    const GangResults& results = verdict.ResultsOfGang(event.gang());
    for (const pb::TestResult& test : results.tests) Tell(test, news);
    for (const Judgement& judgement : results.judgements) Tell(event.gang(), judgement, news);
  }
  return news;
}

void NewsDesk::Tell(const pb::TestResult& test, News& news) {
  if (test.outcome() != pb::Outcome::not_run &&
      told_tests_.emplace(test.entry(), test.id()).second) {
    news.tests.push_back(test);
  }
}

void NewsDesk::Tell(int gang, const Judgement& judgement, News& news) {
  if (told_findings_.emplace(gang, judgement.time).second)
    news.findings.push_back(judgement.finding);
}

}  // namespace rankwatch
