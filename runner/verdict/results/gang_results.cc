#include "runner/verdict/results/gang_results.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "runner/text/first_line.h"
#include "runner/verdict/findings/causality.h"
#include "runner/verdict/findings/further_deaths.h"
#include "runner/verdict/findings/lost_records.h"
#include "runner/verdict/findings/reproduce.h"
#include "runner/verdict/gpu/gpu_evidence.h"
#include "runner/verdict/gpu/nccl_evidence.h"
#include "runner/verdict/leftovers/leftovers.h"
#include "runner/verdict/results/failure_site.h"
#include "runner/verdict/results/infrastructure.h"
#include "runner/verdict/results/test_evidence.h"
#include "runner/verdict/results/tolerance.h"
#include "runner/verdict/results/worker_ends.h"

namespace rankwatch {
namespace {

void AddSite(const pb::TestFailed& failure, pb::TestResult& result) {
  constexpr int kMostSites = 32;
  if (result.sites_size() == kMostSites) return;
  pb::FailureSite site = SiteOfFailure(failure);
  const auto is_same = [&](pb::FailureSite told) {
    told.clear_summary();
    return told.SerializeAsString() == site.SerializeAsString();
  };
  if (std::ranges::any_of(result.sites(), is_same)) return;
  if (!result.sites().empty()) site.set_summary(FirstLineOf(failure.message()));
  *result.add_sites() = std::move(site);
}

// Those of other subtests, and of the teardown.
void AddFurtherFailures(const GangRecord& gang, const pb::Event& first, pb::TestResult& result) {
  // Past this, a failure gets only its first line.
  constexpr size_t kMostDetails = 1024 * 1024UL;
  if (gang.Test(result.id())->started == 0) return;
  std::string& details = *result.mutable_details();
  for (const pb::Event& event : gang.EvidenceOf(result.id())) {
    const pb::TestFailed& failure = event.test_failed();
    if (&event == &first || event.worker() != first.worker() || failure.tests_size() != 1 ||
        failure.tests(0) != result.id())
      continue;
    AddSite(failure, result);
    details += "\n\nalso failed: " + FirstLineOf(failure.message());
    if (details.size() < kMostDetails) details += "\n" + failure.details();
  }
}

// Properties are those of the first rank that has any, and so are reruns.
void AddExtras(const TestRecord& test, pb::TestResult& result) {
  for (const auto& [worker, finished] : test.ReadDetails().extras) {
    if (result.costly_fixtures().empty())
      *result.mutable_costly_fixtures() = finished.costly_fixtures();
    if (result.properties().empty()) *result.mutable_properties() = finished.properties();
    if (!result.attempts().empty()) continue;
    for (const pb::TestFinished::Rerun& rerun : finished.reruns()) {
      pb::Attempt& attempt = *result.add_attempts();
      attempt.set_outcome(pb::Outcome::failed);
      attempt.set_message(rerun.message());
      attempt.set_details(rerun.details());
      attempt.set_duration_s(rerun.duration_s());
      attempt.set_by_framework(true);
    }
  }
  if (result.attempts().empty() || result.outcome() != pb::Outcome::passed) return;
  result.set_outcome(pb::Outcome::flaky);
  result.set_message(result.attempts(0).message());
  result.set_details(result.attempts(0).details());
}

void AddFailure(const GangRecord& gang, const TestRecord& test, const pb::Event& first,
                pb::TestResult& result) {
  result.set_message(first.test_failed().message());
  result.set_details(first.test_failed().details());
  result.set_phase(first.test_failed().phase());
  AddSite(first.test_failed(), result);
  AddFurtherFailures(gang, first, result);
  if (test.ReadDetails().outputs.contains(first.worker()))
    result.set_output(test.ReadDetails().outputs.at(first.worker()));
  std::set<int> ranks;
  for (const pb::Event& event : test.started ? gang.EvidenceOf(result.id()) : Evidence::Events()) {
    const TestChain& tests = event.test_failed().tests();
    const bool is_its = tests.size() == 1 && tests[0] == result.id();
    if (const auto rank = is_its ? gang.LaunchedRank(event) : std::nullopt) ranks.insert(*rank);
  }
  for (const auto& [worker, failure] : test.ReadDetails().failures) {
    if (gang.start.ranks() > 1 && !gang.LaunchedRank(*failure))
      ranks.insert(gang.Worker(worker).start.rank());
  }
  result.mutable_failed_ranks()->Add(ranks.begin(), ranks.end());
}

pb::Outcome::Value FrameworkOutcome(const GangRecord& gang, const TestRecord& test) {
  const auto any = [&](pb::TestFinished::Result wanted) {
    return std::ranges::any_of(test.results,
                               [&](const auto& result) { return result.second == wanted; });
  };
  // A failure after the cut may be the cut's doing, as when a peer's socket closes.
  const pb::Event* failure = test.FirstFailure();
  if (failure && gang.cut_at && failure->time_ns() >= *gang.cut_at) return pb::Outcome::not_run;
  if (failure || any(pb::TestFinished::FAILED)) return pb::Outcome::failed;
  const bool partial = (!gang.ended || gang.cut_short || gang.has_gaps) &&
                       std::ssize(test.results) < gang.start.ranks();
  if (test.unfinished > 0 || test.results.empty() || partial) return pb::Outcome::not_run;
  return any(pb::TestFinished::PASSED) ? pb::Outcome::passed : pb::Outcome::skipped;
}

// All that a follower needs of its cause, which may have thousands.
Judgement AsSeenBy(const std::string& follower, const Judgement& cause) {
  Judgement seen{.test = cause.test, .later_failures = {follower}};
  seen.finding.set_cause(cause.finding.cause());
  seen.finding.set_signature(cause.finding.signature());
  seen.finding.set_infrastructure_reason(cause.finding.infrastructure_reason());
  if (cause.finding.has_waiver()) *seen.finding.mutable_waiver() = cause.finding.waiver();
  if (cause.later_hangs.contains(follower))
    seen.later_hangs[follower] = cause.later_hangs.at(follower);
  return seen;
}

}  // namespace

pb::TestResult ResultOf(const std::string& id, const GangRecord& gang,
                        const std::vector<Judgement>& judgements) {
  pb::TestResult result;
  result.set_id(id);
  result.set_entry(gang.start.entry());
  if (const auto excuse = gang.excused.find(id); excuse != gang.excused.end()) {
    result.set_outcome(OutcomeOf(excuse->second));
    result.set_message(excuse->second.reason());
    return result;
  }
  if (AddGivenUp(gang, result)) return result;
  const TestRecord* test = gang.Test(id);
  if (test) {
    result.set_outcome(FrameworkOutcome(gang, *test));
    result.set_duration_s(test->duration_s);
    result.set_running(result.outcome() == pb::Outcome::not_run && (!gang.ended || gang.cut_short));
    if (result.running() && (gang.cut_short || gang.cut_at)) result.set_message(kCutShort);
    if (result.outcome() == pb::Outcome::skipped)
      result.set_message(test->ReadDetails().skip_reason);
    const pb::Event* failure = test->FirstFailure();
    if (failure && result.outcome() == pb::Outcome::failed)
      AddFailure(gang, *test, *failure, result);
    AddExtras(*test, result);
  }
  const auto red = std::ranges::find_if(judgements, [&](const Judgement& judgement) {
    return judgement.test == id && judgement.outcome != pb::Outcome::not_run;
  });
  const bool follows = red == judgements.end() && AddFollowedFinding(gang, judgements, result);
  if (red != judgements.end() || IsRed(result.outcome())) AddNcclEvidenceOfTest(gang, result);
  if (red == judgements.end()) {
    if (result.outcome() == pb::Outcome::failed && !follows) {
      AddObstacles(gang, result);
      AddChildFacts(gang, result);
    }
    if (result.running()) AddLastSight(gang, result);
    return result;
  }

  result.set_outcome(red->outcome);
  result.set_cause(pb::Cause::Value_Name(red->finding.cause()));
  result.set_earlier_test(red->finding.earlier_test());
  if (result.running()) result.clear_message();
  result.set_running(false);
  if (red->outcome != pb::Outcome::failed || result.message().empty())
    result.set_message(red->finding.summary());
  if (red->finding.outer_tests().empty()) result.set_phase(red->finding.phase());
  if (test && test->started > 0)
    result.set_duration_s(std::max(test->duration_s, Seconds(red->felt_until - test->started)));
  return result;
}

std::vector<Judgement> JudgementsOf(const pb::RunStarted& run, const pb::Entry& entry,
                                    const GangRecord& gang, const WaiverIndex& waivers,
                                    const Focus& focus) {
  const std::vector<Chain> chains = ChainsOf(gang, focus);
  std::vector<Judgement> judgements = JudgeChains(run, entry, gang, chains);
  TolerateFindings(waivers, gang, judgements);
  // A signature stands for one death, and not for every one that may have followed from it.
  std::vector<Judgement> further;
  for (const Judgement& judgement : judgements) {
    if (judgement.finding.waiver().kind() != pb::Waiver::signature || !judgement.chain) continue;
    std::ranges::move(FurtherDeathsOf(run, entry, gang, judgement, chains.at(*judgement.chain)),
                      std::back_inserter(further));
  }
  TolerateFindings(waivers, gang, further);
  std::ranges::move(further, std::back_inserter(judgements));
  for (Judgement& judgement : judgements) {
    judgement.finding.set_attempt(gang.start.attempt());
    judgement.finding.set_round(gang.start.round());
    if (!run.plan().has_history_runs()) continue;
    const auto seen = run.plan().sightings().find(judgement.finding.signature());
    if (seen != run.plan().sightings().end()) *judgement.finding.mutable_history() = seen->second;
    judgement.finding.mutable_history()->set_of_runs(run.plan().history_runs());
  }
  MarkInfrastructure(run.plan(), entry, gang, judgements);
  NoteLostRecords(gang, judgements);
  return judgements;
}

GangResults ResultsOf(const pb::RunStarted& run, const pb::Entry& entry, const GangRecord& gang,
                      const WaiverIndex& waivers) {
  GangResults results{.judgements = JudgementsOf(run, entry, gang, waivers)};
  std::vector<std::string_view> ids = gang.names.Ids();
  std::unordered_map<std::string, std::vector<Judgement>> about;  // All that bear on each test.
  std::set<std::string> unnamed;
  for (const Judgement& judgement : results.judgements) {
    about[judgement.test].push_back(judgement);
    for (const std::string& later : judgement.later_failures)
      about[later].push_back(AsSeenBy(later, judgement));
    if (judgement.outcome != pb::Outcome::not_run && !judgement.test.empty() &&
        !gang.names.Has(judgement.test) && unnamed.insert(judgement.test).second) {
      ids.push_back(judgement.test);
    }
  }
  const std::vector<Judgement> none;
  const auto leftovers = LeftoversOf(gang);
  for (const std::string_view name : ids) {
    const std::string id(name);
    const auto own = about.find(id);
    const std::vector<Judgement>& judgements = own == about.end() ? none : own->second;
    pb::TestResult result = ResultOf(id, gang, judgements);
    TolerateTest(waivers, gang, judgements, result);
    MarkInfrastructure(run.plan(), entry, gang, judgements, result);
    if (const auto left = leftovers.find(id); left != leftovers.end())
      result.mutable_left_behind()->Assign(left->second.begin(), left->second.end());
    if (!result.earlier_test().empty())
      result.set_reproduce(ReproduceCommand(run, entry, gang, id, {result.earlier_test()}));
    results.tests.push_back(result);
  }
  if (std::optional<pb::TestResult> whole = AddWorkerEnds(entry, gang, results)) {
    TolerateTest(waivers, gang, results.judgements, *whole);
    results.tests.push_back(*whole);
  }
  return results;
}

std::string NoTestPhrase(const pb::Entry& entry, const std::vector<std::string>& nearest) {
  std::string phrase = entry.origin().empty() ? "no test ran: the command selects none"
                                              : "no test ran: " + entry.origin() + " selects none";
  if (!nearest.empty())
    phrase += fmt::format("; the nearest names are {}", fmt::join(nearest, ", "));
  return phrase;
}

pb::Problem ProblemOf(const std::string& entry, const std::string& summary) {
  pb::Problem problem;
  problem.set_entry(entry);
  problem.set_summary(summary);
  return problem;
}

pb::Outcome::Value OutcomeOf(const pb::Excuse& excuse) {
  if (excuse.kind() == pb::Excuse::waived) return pb::Outcome::waived;
  return excuse.kind() == pb::Excuse::refused ? pb::Outcome::failed : pb::Outcome::skipped;
}

bool IsRetriable(const pb::Entry& entry, const GangRecord& gang, const pb::TestResult& test) {
  if (test.running() && gang.cut_short) return RetriesLostNodes(entry) && gang.Test(test.id());
  const auto applies = [&](const std::string& name) {
    return name == kInfrastructure ? test.infrastructure() : name == test.cause();
  };
  return IsRed(test.outcome()) && test.phase() != pb::Phase::collection &&
         !gang.excused.contains(test.id()) && (test.id() != entry.name() || gang.Test(test.id())) &&
         (entry.retry_on().empty() || std::ranges::any_of(entry.retry_on(), applies));
}

bool IsConfirmedBy(const GangRecord& gang, const std::string& id) {
  return std::ranges::count(gang.start.confirms(), id) > 0;
}

bool CountsAsTry(const GangRecord& gang, const pb::TestResult& test) {
  if (gang.start.provisional()) return !IsPass(test.outcome());
  return gang.start.confirms().empty() || IsDeath(test.outcome()) || IsConfirmedBy(gang, test.id());
}

}  // namespace rankwatch
