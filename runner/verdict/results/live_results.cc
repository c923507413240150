#include "runner/verdict/results/live_results.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "proto/standstill.h"
#include "runner/text/phrases.h"
#include "runner/verdict/causes/place.h"
#include "runner/verdict/gpu/gpu_errors.h"
#include "runner/verdict/incidents/incident.h"
#include "runner/verdict/results/infrastructure.h"
#include "runner/verdict/results/tolerance.h"

namespace rankwatch {
namespace {

std::string HoldText(const GangRecord& gang, const pb::Event& event) {
  const pb::Ending& ending = event.process_held().ending();
  const std::string place = PlaceOf(ThreadOf(ending.process(), ending.tid()));
  const TestChain& tests = ending.process().whereabouts().tests();
  const std::string pid = std::to_string(ending.process().pid());
  const std::vector<std::string> gdb = {"gdb", "-p", pid, event.process_held().program()};
  return fmt::format(
      "{} stands at its {}{}{}, and its peers are kept alive\n"
      "  attach     {}\n"
      "  go on      quit gdb, or end the process: kill -KILL {}",
      WhoPhrase(gang, event.worker(), ending.process()), ending.signal().name(),
      place.empty() ? "" : " in " + place, tests.empty() ? "" : ", during " + *tests.rbegin(),
      ShellLine(gdb), pid);
}

}  // namespace

LiveResults::News LiveResults::Read(const Verdict& verdict, const pb::Event& event) {
  News news;
  if (event.gang() == 0) {
    ReadRunEvent(verdict, event, news);
    return news;
  }
  const GangRecord& gang = verdict.Gangs().at(event.gang());
  const auto tell = [&](const std::string& id, const std::vector<Judgement>& judgements) {
    pb::TestResult test = ResultOf(id, gang, judgements);
    TolerateTest(verdict.WaiversInForce(), gang, judgements, test);
    MarkInfrastructure(verdict.Run().plan(), verdict.EntryOf(gang), gang, judgements, test);
    Tell(verdict.EntryOf(gang), gang, test, news);
  };
  for (const pb::TestsExcused::Test& test : event.tests_excused().tests()) {
    known_tests_.insert(KeyOf(gang.start.entry(), test.name().id()));
    tell(test.name().id(), {});
  }
  if (event.has_process_held() && !event.process_held().over()) news.hold = HoldText(gang, event);
  for (const pb::TestName& test : event.tests_collected().tests())
    known_tests_.insert(KeyOf(gang.start.entry(), test.id()));
  NoteTrouble(event, gang);

  if (const auto diagnosis = event.has_ending() ? Diagnose(event.ending()) : std::nullopt) {
    const pb::Ending& ending = event.ending();
    const TestChain& tests = ending.process().whereabouts().tests();
    NoteDeath(event, tests.empty() ? gang.TestAt(event.time_ns()) : tests[0]);
    if (!EndsWorker(ending) && !IsFromOutside(ending) && !ending.has_parent_death() &&
        !tests.empty() && gang.start.round() == 0) {
      const std::string place = PlaceOf(ThreadOf(ending.process(), ending.tid()));
      news.alert_test = tests[0];
      news.alert = fmt::format(
          "{} {}{}; {} is still running", WhoPhrase(gang, event.worker(), ending.process()),
          diagnosis->predicate,
          place.empty() || diagnosis->cause == pb::Cause::hang ? "" : " in " + place, tests[0]);
    }
  } else if (event.test_finished().tests_size() == 1) {
    const std::string& id = event.test_finished().tests(0);
    if (!gang.IsSettled(*gang.Test(id))) return news;
    const std::vector<Judgement> judgements = Judge(verdict, event.gang(), id);
    tell(id, judgements);
    Tell(event.gang(), judgements, &id, news);
  } else if (event.has_standstill()) {
    TellOfStandstill(verdict, event.gang(), news);
  } else if (event.has_gang_ended()) {
    const GangResults& results = verdict.ResultsOfGang(event.gang());
    const pb::Entry& entry = verdict.EntryOf(gang);
    for (const pb::TestResult& test : results.tests) Tell(entry, gang, test, news);
    Tell(event.gang(), results.judgements, nullptr, news);
  }
  return news;
}

void LiveResults::NoteTrouble(const pb::Event& event, const GangRecord& gang) {
  // A GPU's trouble may explain a failure, or be a warning under a test that passes.
  for (const TestChain* tests :
       {&event.gpu_event().whereabouts().tests(), &event.cuda_dump().whereabouts().tests()}) {
    if (tests->empty()) continue;
    troubled_.emplace(event.gang(), tests->Get(0));
    lasting_troubles_[event.gang()].insert(tests->Get(0));
  }
  const auto note_fixture = [&](const pb::Process& process, const std::string& test) {
    constexpr size_t kMostTests = 8;
    if (process.fixture().empty()) return;
    std::set<std::string>& tests = fixture_troubles_[{event.gang(), process.fixture()}];
    if (tests.size() < kMostTests) tests.insert(test);
  };
  const auto& running = gang.Worker(event.worker()).running;
  const std::string test = running.empty() ? gang.TestAt(event.time_ns()) : *running.begin();
  for (const pb::Process& writer : event.traceback().writers()) note_fixture(writer, test);
  if (event.has_ending()) note_fixture(event.ending().process(), test);
  const pb::TestFailed& failure = event.test_failed();
  if (failure.tests().empty()) return;
  // So may the words of a failure, and a signature may then waive it.
  if (failure.passed_limit_s() > 0 || waives_signatures_ ||
      gang.evidence.Has(pb::Event::kTraceback))
    troubled_.emplace(event.gang(), failure.tests(0));
  for (const std::string& fixture : failure.fixtures()) {
    const auto earlier = fixture_troubles_.find({event.gang(), fixture});
    if (earlier == fixture_troubles_.end()) continue;
    troubled_.emplace(event.gang(), failure.tests(0));
    earlier_deaths_[{event.gang(), failure.tests(0)}].insert(earlier->second.begin(),
                                                             earlier->second.end());
    // The finding belongs to the first that failed.
    if (broken_fixtures_.emplace(event.gang(), fixture).second)
      earlier->second.insert(failure.tests(0));
  }
}

// The test runs on, since no limit was asked for.
void LiveResults::TellOfStandstill(const Verdict& verdict, int gang, News& news) {
  const GangRecord& record = verdict.Gangs().at(gang);
  if (!record.StalledSince(kLongStandstillS)) return;
  std::vector<Judgement> judgements =
      JudgementsOf(verdict.Run(), verdict.EntryOf(record), record, verdict.WaiversInForce());
  std::erase_if(judgements, [&](const Judgement& judgement) {
    const TestRecord* test = record.Test(judgement.test);
    return !test || test->unfinished == 0 || judgement.outcome == pb::Outcome::not_run;
  });
  for (Judgement& judgement : judgements) {
    judgement.finding.add_evidence(
        "nothing has made progress for a minute, and the test runs on; --stall-timeout would end "
        "it");
  }
  Tell(gang, judgements, nullptr, news);
}

void LiveResults::NoteDeath(const pb::Event& event, const std::string& test) {
  troubled_.emplace(event.gang(), test);
  const pb::Process& process = event.ending().process();
  for (const int ancestor : process.ancestors()) {
    const auto earlier = test_of_death_.find({event.gang(), event.worker(), ancestor});
    if (earlier != test_of_death_.end())
      earlier_deaths_[{event.gang(), test}].insert(earlier->second);
  }
  test_of_death_[{event.gang(), event.worker(), process.pid()}] = test;
}

// Looks only at the test, and at those whose trouble can reach it, so that each costs the same.
std::vector<Judgement> LiveResults::Judge(const Verdict& verdict, int gang,
                                          const std::string& test) {
  const GangRecord& record = verdict.Gangs().at(gang);
  std::set<std::string>& lasting = lasting_troubles_[gang];
  // Any failure may have been a CUDA error that later tests feel.
  if (!troubled_.contains({gang, test})) {
    const pb::Event* failure = record.Test(test)->FirstFailure();
    if (failure && !StickyCudaErrorIn(ReasonOf(failure->test_failed())).empty() && lasting.empty())
      lasting.insert(test);
    return {};
  }
  std::set<std::string> focus = lasting;
  focus.insert({"", test});
  focus.merge(earlier_deaths_[{gang, test}]);
  std::vector<Judgement> judgements =
      JudgementsOf(verdict.Run(), verdict.EntryOf(record), record, verdict.WaiversInForce(), focus);
  for (const Judgement& judgement : judgements) {
    if (judgement.finding.cause() == pb::Cause::gpu_fault) lasting.insert(judgement.test);
  }
  return judgements;
}

LiveResults::TestKey LiveResults::KeyOf(const std::string& entry, const std::string& id) {
  return std::hash<std::string>()(entry + '\n' + id);
}

size_t LiveResults::Known() const {
  return rounds_ ? planned_rounds_ : std::max(known_tests_.size(), told_tests_.size());
}

void LiveResults::ReadRunEvent(const Verdict& verdict, const pb::Event& event, News& news) {
  if (const pb::Plan& plan = event.run_started().plan(); plan.has_stress()) {
    rounds_ = 0;
    planned_rounds_ = static_cast<size_t>(plan.stress().count()) * plan.entries_size();
  }
  for (const pb::Waiver& waiver : event.run_started().plan().waivers())
    waives_signatures_ = waives_signatures_ || waiver.kind() == pb::Waiver::signature;
  if (event.has_round_finished()) rounds_ = Done() + 1;
  if (!event.has_entry_excused()) return;
  const std::string& entry = event.entry_excused().entry();
  pb::TestResult& test = news.tests.emplace_back(
      ExcusedEntry(entry, event.entry_excused().excuse(), verdict.WaiversInForce()));
  lasting_red_ = lasting_red_ || IsRed(test.outcome());
}

void LiveResults::Tell(const pb::Entry& entry, const GangRecord& gang, const pb::TestResult& test,
                       News& news) {
  const int attempt = gang.start.attempt();
  const int round = gang.start.round();
  const bool red = IsRed(test.outcome());
  if ((test.outcome() == pb::Outcome::not_run && test.follows().empty()) || (round > 0 && !red) ||
      !CountsAsTry(gang, test))
    return;
  if (red && (attempt >= entry.retries() || !IsRetriable(entry, gang, test))) lasting_red_ = true;
  const TestKey key = KeyOf(test.entry(), test.id());
  const bool repeats = attempt + round > 0;
  if (repeats && !told_again_.emplace(key, attempt + round).second) return;
  if (told_tests_.insert(key).second) return news.tests.push_back(test);
  if (!repeats || gang.excused.contains(test.id())) return;
  // A file skips itself in collection each time.
  const TestRecord* record = gang.Test(test.id());
  if (!red && record && record->started == 0) return;
  pb::TestResult& again = news.again.emplace_back(test);
  if (test.outcome() == pb::Outcome::passed) again.set_outcome(pb::Outcome::flaky);
  again.set_message(fmt::format("{} {}: {}", round > 0 ? "round" : "retry", attempt + round,
                                red || !test.message().empty() ? test.message() : "passed"));
}

void LiveResults::Tell(int gang, const std::vector<Judgement>& judgements, const std::string* test,
                       News& news) {
  std::map<std::pair<std::string, std::int64_t>, int> alike;
  for (const Judgement& judgement : judgements) {
    if (test && judgement.test != *test && !judgement.later_failures.contains(*test)) continue;
    const int number = ++alike[{judgement.test, judgement.time}];
    if (!told_findings_.emplace(gang, judgement.test, judgement.time, number).second) continue;
    const pb::Finding& finding = judgement.finding;
    if (judgement.test.empty() && finding.severity() == pb::Severity::error) lasting_red_ = true;
    const bool is_new = told_keys_.insert(RepeatKeyOf(judgement)).second;
    if (is_new || finding.attempt() + finding.round() == 0) news.findings.push_back(finding);
  }
}

}  // namespace rankwatch
