#include "runner/verdict/results/tolerance.h"

#include <algorithm>

#include "runner/text/first_line.h"
#include "runner/verdict/gpu/gpu_errors.h"
#include "runner/verdict/results/gang_results.h"

namespace rankwatch {
namespace {

const pb::Waiver* WaiverByName(const WaiverIndex& waivers, const GangRecord& gang,
                               const std::string& test) {
  const pb::Waiver* own = test.empty() ? nullptr : waivers.OfTest(test, gang.session.root());
  return own ? own : waivers.OfEntry(gang.start.entry());
}

bool LiesWithin(const pb::Finding& finding, const TestChain& tests) {
  TestChain own = finding.outer_tests();
  *own.Add() = finding.test();
  return tests.size() <= own.size() && std::equal(tests.begin(), tests.end(), own.begin());
}

// A known crash in teardown must not hide an assertion that failed before it, nor a crash in one
// inner test the failure of another.
bool AccountsFor(const Judgement& judgement, const pb::Event& failure) {
  if (!LiesWithin(judgement.finding, failure.test_failed().tests())) return false;
  if (failure.time_ns() >= judgement.time) return true;
  // These are timed by their effect, which may have come after the failure that they explain.
  const std::string reason = ReasonOf(failure.test_failed());
  switch (judgement.finding.cause()) {
    case pb::Cause::rank_failed:
    case pb::Cause::collective_mismatch:
      return true;
    case pb::Cause::gpu_fault:
      return TellsOfCudaError(reason) || !StickyCudaErrorIn(reason).empty();
    case pb::Cause::gpu_oom:
      return !GpuOomIn(reason).empty();
    default:
      return false;
  }
}

// The first failure in the test that none of `tolerated` accounts for. Null if there is none.
const pb::Event* FailureOfItsOwn(const GangRecord& gang, const std::string& id,
                                 const std::vector<const Judgement*>& tolerated) {
  std::vector<const pb::Event*> failures;
  for (const pb::Event& event : gang.EvidenceOf(id)) {
    const TestChain& tests = event.test_failed().tests();
    const auto accounts = [&](const Judgement* one) { return AccountsFor(*one, event); };
    if (!tests.empty() && tests[0] == id && std::ranges::none_of(tolerated, accounts))
      failures.push_back(&event);
    // An inner test that passes on another try is forgiven by the test around it.
    if (!event.has_test_finished() || event.test_finished().result() != pb::TestFinished::PASSED)
      continue;
    std::erase_if(failures, [&](const pb::Event* failure) {
      return failure->worker() == event.worker() &&
             std::ranges::equal(failure->test_failed().tests(), event.test_finished().tests());
    });
  }
  return failures.empty() ? nullptr : std::ranges::min(failures, {}, &pb::Event::time_ns);
}

// A failure after a crash cannot be told from a reaction to it, so it is waived, and shown.
std::string LaterFailurePhrase(const GangRecord& gang, const Judgement& judgement) {
  const TestRecord* test = gang.Test(judgement.test);
  const pb::Event* failure = test ? test->FirstFailure() : nullptr;
  if (!failure || failure->time_ns() <= judgement.time || judgement.outcome != pb::Outcome::crashed)
    return "";
  return "the test then failed: " + FirstLineOf(failure->test_failed().message());
}

bool FollowsWaivedFinding(const std::vector<Judgement>& judgements, const std::string& id) {
  const auto broke_it = [&](const Judgement& judgement) {
    return judgement.finding.has_waiver() && judgement.later_failures.contains(id);
  };
  return std::ranges::any_of(judgements, broke_it) &&
         std::ranges::count(judgements, id, &Judgement::test) == 0;
}

}  // namespace

void TolerateFindings(const WaiverIndex& waivers, const GangRecord& gang,
                      std::vector<Judgement>& judgements) {
  for (Judgement& judgement : judgements) {
    pb::Finding& finding = judgement.finding;
    finding.set_waive(WaiverLineFor(finding, !judgement.fixture.empty()));
    const pb::Waiver* waiver = waivers.OfFinding(finding, gang.session.root());
    if (!waiver && finding.severity() == pb::Severity::error)
      waiver = WaiverByName(waivers, gang, judgement.test);
    if (!waiver) continue;
    *finding.mutable_waiver() = *waiver;
    finding.set_severity(pb::Severity::warning);
    const std::string later = LaterFailurePhrase(gang, judgement);
    if (waiver->kind() == pb::Waiver::signature && !later.empty()) finding.add_evidence(later);
  }
}

void TolerateTest(const WaiverIndex& waivers, const GangRecord& gang,
                  const std::vector<Judgement>& judgements, pb::TestResult& result) {
  if (waivers.Empty()) return;
  if (const pb::Waiver* waiver = WaiverByName(waivers, gang, result.id()))
    return Waive(*waiver, result);
  if (!IsRed(result.outcome())) return;
  if (FollowsWaivedFinding(judgements, result.id())) {
    pb::TestResult untried;
    untried.set_id(result.id());
    untried.set_entry(result.entry());
    untried.set_message("a waived finding had broken its CUDA context or its fixture");
    result = std::move(untried);
    return;
  }
  std::vector<Judgement> standing;
  std::vector<const Judgement*> tolerated;
  for (const Judgement& judgement : judgements) {
    if (judgement.test != result.id() || judgement.outcome == pb::Outcome::not_run) continue;
    if (judgement.finding.has_waiver()) {
      tolerated.push_back(&judgement);
    } else {
      standing.push_back(judgement);
    }
  }
  if (tolerated.empty()) return;
  const pb::Event* own = FailureOfItsOwn(gang, result.id(), tolerated);
  if (standing.empty() && !own) {
    if (const std::string later = LaterFailurePhrase(gang, *tolerated[0]); !later.empty())
      *result.mutable_message() += "; " + later;
    return Waive(tolerated[0]->finding.waiver(), result);
  }
  result = ResultOf(result.id(), gang, standing);
  if (!standing.empty() || own->test_failed().tests_size() == 1) return;
  const pb::TestFailed& inner = own->test_failed();
  result.set_outcome(pb::Outcome::failed);
  result.set_running(false);
  result.set_message(*inner.tests().rbegin() + " failed: " + inner.message());
  result.set_details(inner.details());
}

void Waive(const pb::Waiver& waiver, pb::TestResult& result) {
  *result.mutable_waiver() = waiver;
  if (!IsRed(result.outcome())) return;
  result.set_unwaived_outcome(result.outcome());
  result.set_outcome(pb::Outcome::waived);
}

}  // namespace rankwatch
