#include "runner/verdict/findings/mismatch_findings.h"

#include <algorithm>
#include <set>

#include "runner/text/phrases.h"
#include "runner/verdict/causes/place.h"
#include "runner/verdict/collectives/kv_allocations.h"
#include "runner/verdict/collectives/mismatch.h"
#include "runner/verdict/findings/consequences.h"
#include "runner/verdict/findings/recorded_evidence.h"
#include "runner/verdict/hangs/hang_snapshot.h"
#include "runner/verdict/incidents/signature.h"

namespace rankwatch {
namespace {

std::string TestOf(const GangRecord& gang, const Mismatch& mismatch) {
  if (!mismatch.where->tests().empty()) return mismatch.where->tests(0);
  // What MPI_Comm_spawn starts lies below the gang's mpirun, which knows nothing of tests.
  return gang.Worker(mismatch.Subject().worker).start.wireup() ? gang.TestAt(mismatch.time) : "";
}

// A rank that has failed goes on to its teardown, and whatever it issues there fits nothing. Its
// witness hears of the failure a little late, so a rank that is stuck after one counts too.
bool FollowsFailure(const GangRecord& gang, const Mismatch& mismatch, const std::string& id) {
  constexpr std::int64_t kLag = 1'000'000'000;
  const TestRecord* test = gang.Test(id);
  const pb::Event* failure = test ? test->FirstFailure() : nullptr;
  if (!failure) return false;
  const bool stuck =
      !test->results.contains(failure->worker()) && failure->test_failed().passed_limit_s() == 0;
  return failure->time_ns() < mismatch.time + (stuck ? kLag : 0);
}

// Only ranks that were still in a collective can have hung or given up because of it.
bool LedTo(const GangRecord& gang, const Mismatch& mismatch, const Incident& root) {
  constexpr std::int64_t kLag = 1'000'000'000;
  const std::string id = root.Tests().empty() ? "" : root.Tests()[0];
  const TestRecord* test = gang.Test(id);
  const bool recent =
      TestOf(gang, mismatch) == id || (test && mismatch.time > test->started - kLag);
  const bool provoked =
      root.IsHang() || (IsReaction(root) && !(root.ending && IsFromOutside(*root.ending)));
  return recent && provoked && mismatch.time <= root.time && !FollowsFailure(gang, mismatch, id) &&
         std::ranges::any_of(mismatch.communicator->participants, [&](const Participant& one) {
           return one.Position() >= mismatch.position && one.MayWait() && !one.gone;
         });
}

// The mismatch as an incident of its subject, with the stacks that it had at `effect`, if any.
Incident IncidentOfMismatch(const GangRecord& gang, const Mismatch& mismatch,
                            const Incident* effect) {
  const Participant& subject = mismatch.Subject();
  Incident incident{.time = mismatch.time,
                    .worker = subject.worker,
                    .diagnosis = {pb::Cause::collective_mismatch},
                    .process = subject.Process()};
  const HangSnapshot snapshot(gang, effect ? effect->time : 0, effect ? mismatch.time : INT64_MAX);
  if (effect && effect->worker == subject.worker && effect->process.pid() == subject.pid) {
    incident.process = effect->process;
    incident.tid = effect->tid;
    incident.last_output = effect->last_output;
  } else if (const ProcessView* view = snapshot.Find(subject.worker, subject.pid)) {
    incident.process = snapshot.WithStacks(*view);
    incident.tid = HangSnapshot::MainThread(*view).thread->tid();
    incident.last_output = snapshot.OutputOf(subject.worker);
  }
  *incident.process.mutable_whereabouts() =
      effect ? effect->process.whereabouts() : *mismatch.where;
  if (effect) incident.ends_worker = effect->ends_worker;
  return incident;
}

void DescribeMismatch(const GangRecord& gang, const Mismatch& mismatch, const Incident& incident,
                      pb::Finding& finding) {
  const TestChain& tests = incident.Tests();
  finding.set_cause(pb::Cause::collective_mismatch);
  finding.set_summary(mismatch.Summary());
  finding.set_entry(gang.start.entry());
  if (!tests.empty()) {
    finding.set_test(*tests.rbegin());
    finding.mutable_outer_tests()->Assign(tests.begin(), tests.end() - 1);
  }
  finding.set_host(gang.Worker(incident.worker).start.host());
  finding.set_rank(mismatch.Subject().rank);
  finding.set_pid(incident.process.pid());
  *finding.mutable_command() = incident.process.command();
  for (const std::string& line : mismatch.Evidence()) finding.add_evidence(line);
  *finding.mutable_native_stack() = incident.Thread().native_stack();
  *finding.mutable_python_stack() = incident.Thread().python_stack();
  for (const pb::Frame& frame : WhereOf(incident.Thread(), false)) *finding.add_where() = frame;
  finding.set_last_output(incident.last_output);
  *finding.mutable_collectives() = mismatch.Subject().CollectivesUpTo(mismatch.position);
  finding.set_signature(SignatureOf(finding.cause(), mismatch.Mark() + "\n" + finding.test()));
}

// The hang or the death becomes a consequence of the mismatch. The test's outcome stays.
void Replace(const GangRecord& gang, const Mismatch& mismatch, const Chain& chain,
             pb::Finding& finding) {
  const Incident& effect = chain.root;
  Chain longer{IncidentOfMismatch(gang, mismatch, &effect), chain.consequences};
  if (!effect.IsHang()) {
    Incident& death = *longer.consequences.insert(longer.consequences.begin(), effect);
    for (const Participant& one : mismatch.communicator->participants) {
      if (one.worker == death.worker && one.pid == death.process.pid())
        death.process.set_rank(one.rank);
    }
  }
  pb::Finding cause;
  cause.set_severity(finding.severity());
  cause.set_phase(finding.phase());
  DescribeMismatch(gang, mismatch, longer.root, cause);
  const std::string what = effect.IsHang() ? "the ranks were still stuck" : finding.summary();
  cause.add_evidence(SecondsPhrase(Seconds(effect.time - mismatch.time)) + " later, " + what);
  for (pb::Consequence& one : ConsequencesOf(gang, longer))
    *cause.add_consequences() = std::move(one);
  cause.mutable_nccl_warnings()->Swap(finding.mutable_nccl_warnings());
  cause.mutable_libraries()->Swap(finding.mutable_libraries());
  cause.mutable_stacks()->Swap(finding.mutable_stacks());
  for (pb::StackGroup& group : *cause.mutable_stacks()) {
    group.set_blamed(mismatch.HasMajority() &&
                     std::ranges::any_of(group.members(), [&](const pb::StackGroup::Member& one) {
                       return one.rank() == cause.rank() && one.tid() == longer.root.tid;
                     }));
  }
  longer.root.time = effect.time;
  for (const pb::KvAllocation& one : KvAllocationsBefore(gang, longer.root))
    *cause.add_kv_allocations() = one;
  AddTraces(gang, longer.root, cause);
  finding = std::move(cause);
}

// Returns the keys of the communicators whose mismatches took another finding's place.
std::set<std::string> ReplaceEffects(const GangRecord& gang, const std::vector<Chain>& chains,
                                     std::vector<Judgement>& judgements) {
  std::set<std::string> keys;
  for (Judgement& judgement : judgements) {
    const Chain& chain = chains.at(judgement.chain.value());
    const std::vector<Communicator> communicators = CommunicatorsOf(gang, &chain.root);
    std::optional<Mismatch> first;
    for (const Communicator& communicator : communicators) {
      std::optional<Mismatch> mismatch = MismatchOf(communicator);
      if (mismatch && LedTo(gang, *mismatch, chain.root) &&
          (!first || mismatch->time < first->time)) {
        first = std::move(mismatch);
      }
    }
    if (first && keys.insert(first->communicator->key).second)
      Replace(gang, *first, chain, judgement.finding);
  }
  return keys;
}

// A mismatch that no hang or death came of. Like a crash, it does not turn a passed test red.
void JudgeAlone(const GangRecord& gang, const Mismatch& mismatch,
                std::vector<Judgement>& judgements) {
  const std::string id = TestOf(gang, mismatch);
  bool explained = false;
  for (const Judgement& other : judgements) {
    const bool red = other.outcome != pb::Outcome::not_run;
    const bool alike = other.finding.cause() == pb::Cause::collective_mismatch;
    if (other.test == id && (alike || (red && other.time < mismatch.time))) return;
    explained = explained || (other.test == id && red);
  }
  if (FollowsFailure(gang, mismatch, id) || mismatch.time >= gang.cut_at.value_or(INT64_MAX))
    return;
  const TestRecord* test = gang.Test(id);
  const pb::Event* failure = test && !explained ? test->FirstFailure() : nullptr;
  Judgement& judgement = judgements.emplace_back(
      Judgement{.time = mismatch.time, .test = id, .felt_until = mismatch.time});
  if (failure) judgement.outcome = pb::Outcome::failed;
  pb::Finding& finding = judgement.finding;
  finding.set_severity(failure ? pb::Severity::error : pb::Severity::warning);
  finding.set_phase(failure ? failure->test_failed().phase() : pb::Phase::none);
  finding.set_test(id);
  const Incident incident = IncidentOfMismatch(gang, mismatch, nullptr);
  DescribeMismatch(gang, mismatch, incident, finding);
  if (failure) AddTraces(gang, incident, finding);
}

}  // namespace

void JudgeCollectives(const GangRecord& gang, const std::vector<Chain>& chains,
                      std::vector<Judgement>& judgements) {
  const std::vector<Communicator> communicators = CommunicatorsOf(gang, nullptr);
  std::vector<Mismatch> mismatches;
  for (const Communicator& communicator : communicators) {
    if (auto mismatch = MismatchOf(communicator)) mismatches.push_back(*std::move(mismatch));
  }
  if (mismatches.empty()) return;
  std::ranges::stable_sort(mismatches, {}, &Mismatch::time);
  const std::set<std::string> told = ReplaceEffects(gang, chains, judgements);
  for (const Mismatch& mismatch : mismatches) {
    if (!told.contains(mismatch.communicator->key)) JudgeAlone(gang, mismatch, judgements);
  }
  std::ranges::stable_sort(judgements, {}, &Judgement::time);
}

}  // namespace rankwatch
