#include "runner/verdict/findings/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "proto/fixtures.h"
#include "runner/text/phrases.h"
#include "runner/verdict/causes/core_summary.h"
#include "runner/verdict/causes/place.h"
#include "runner/verdict/findings/consequences.h"
#include "runner/verdict/findings/followers.h"
#include "runner/verdict/findings/mismatch_findings.h"
#include "runner/verdict/findings/recorded_evidence.h"
#include "runner/verdict/findings/reproduce.h"
#include "runner/verdict/gpu/gpu_evidence.h"
#include "runner/verdict/gpu/nccl_evidence.h"
#include "runner/verdict/hangs/circumstances.h"
#include "runner/verdict/incidents/signature.h"
#include "runner/verdict/leftovers/leftovers.h"

namespace rankwatch {
namespace {

// Each adds what one source knows of a root cause to its finding. Their lines come in this order.
constexpr std::array kEvidence = {
    AddKvAllocations, AddGpuFault, AddNcclEvidence, AddGpuMemory,
    AddAbsences,      AddTraces,   AddDeletedFile,  AddEarlierTest,
};

template <typename T>
void Assign(google::protobuf::RepeatedPtrField<T>* field, const std::vector<T>& values) {
  field->Assign(values.begin(), values.end());
}

// Who, and in which test.
Judgement Locate(const GangRecord& gang, int worker, const pb::Process& process) {
  Judgement judgement;
  pb::Finding& finding = judgement.finding;
  const TestChain& tests = process.whereabouts().tests();
  if (!tests.empty()) {
    judgement.test = tests[0];
    finding.set_test(*tests.rbegin());
    finding.mutable_outer_tests()->Add(tests.begin(), tests.end() - 1);
  }
  finding.set_entry(gang.start.entry());
  finding.set_phase(process.whereabouts().phase());
  finding.set_host(gang.Worker(worker).start.host());
  finding.set_rank(gang.RankOf(worker, process));
  finding.set_pid(process.pid());
  finding.set_unranked(!gang.HasRank(process));
  finding.set_process_name(process.label());
  *finding.mutable_command() = process.command();
  return judgement;
}

void AddDeath(const Incident& root, pb::Finding& finding) {
  const pb::Ending& ending = *root.ending;
  const bool killed = root.diagnosis.cause == pb::Cause::killed;
  const pb::Signal& signal =
      killed && !ending.has_signal() ? ending.handled_signal() : ending.signal();
  finding.set_signal(signal.name());
  *finding.mutable_core() = SummarizeCore(ending);
  if (!killed || !signal.has_sender()) return;
  pb::Sender& sender = *finding.mutable_sender();
  sender = signal.sender();
  if (sender.relation() == pb::Sender::SELF) {
    *sender.mutable_native_stack() = finding.native_stack();
    *sender.mutable_python_stack() = finding.python_stack();
    return;
  }
  pb::Thread sending;
  *sending.mutable_native_stack() = sender.native_stack();
  *sending.mutable_python_stack() = sender.python_stack();
  Assign(finding.mutable_sender_where(), WhereOf(sending, false));
}

Judgement JudgeChain(const GangRecord& gang, const Chain& chain, Harm harm) {
  const Incident& root = chain.root;
  Judgement judgement = Locate(gang, root.worker, root.process);
  judgement.time = root.time;
  const auto last_straw = std::ranges::find_if(chain.consequences, &Incident::ends_worker);
  judgement.felt_until =
      root.ends_worker || last_straw == chain.consequences.end() ? root.time : last_straw->time;
  if (harm == Harm::kRed) judgement.outcome = chain.Outcome();
  if (harm == Harm::kRed && BreaksFixture(root))
    judgement.fixture = FixtureKey(root.process.fixture());
  for (const Incident& hang : chain.later_hangs) judgement.later_hangs[hang.Tests()[0]] = hang.time;
  judgement.later_failures.insert(chain.later_failures.begin(), chain.later_failures.end());
  pb::Finding& finding = judgement.finding;
  finding.set_cause(root.diagnosis.cause);
  finding.set_progress(root.progress);
  Assign(finding.mutable_followers(), chain.later_failures);
  finding.set_severity(harm == Harm::kRed ? pb::Severity::error : pb::Severity::warning);
  finding.set_summary(WhoPhrase(gang, root.worker, root.process) + " " + root.diagnosis.predicate);
  Assign(finding.mutable_evidence(), root.diagnosis.evidence);
  *finding.mutable_native_stack() = root.Thread().native_stack();
  *finding.mutable_python_stack() = root.Thread().python_stack();
  Assign(
      finding.mutable_where(),
      WhereOf(root.Thread(), root.ending && root.ending->signal().origin() == pb::Signal::FAULT));
  finding.set_last_output(root.last_output);

  Assign(finding.mutable_consequences(), ConsequencesOf(gang, chain));
  Assign(finding.mutable_stacks(), root.stacks);
  Assign(finding.mutable_wait_chain(), root.wait_chain);
  finding.set_deadlock(root.deadlock);
  finding.set_signature(SignatureOf(root));
  for (const auto add : kEvidence) add(gang, root, finding);
  if (root.ending) finding.set_memory_limit_bytes(root.ending->oom().limit_bytes());
  if (root.ending && !root.IsHang()) AddDeath(root, finding);
  const bool hung_on_a_gpu = root.outcome == pb::Outcome::timed_out && root.tid != 0;
  if (root.diagnosis.cause == pb::Cause::hang || hung_on_a_gpu) {
    finding.set_signal(root.process.stop_signal().starts_with("SIG") ? root.process.stop_signal()
                                                                     : "");
    *finding.mutable_core() = SummarizeProcess(root.process, root.tid);
    finding.mutable_core()->set_cause(pb::Cause::hang);
  }
  return judgement;
}

// One finding for each leaked process whose parent is not leaked too.
void JudgeLeaks(const GangRecord& gang, const pb::Event& event, const std::vector<Chain>& chains,
                std::vector<Judgement>& judgements) {
  std::map<int, size_t> finding_of;  // By pid.
  for (const pb::Process& process : event.leak().processes()) {
    if (std::ranges::any_of(chains, [&](const Chain& chain) {
          return WasLeftBehind(chain, event.worker(), process);
        }))
      continue;
    const auto above = std::ranges::find_if(process.ancestors(),
                                            [&](int pid) { return finding_of.contains(pid); });
    if (above != process.ancestors().end()) {
      judgements[finding_of[*above]].finding.add_evidence(
          "so was its descendant, " + ProcessPhrase(process.pid(), process.command()));
      continue;
    }
    finding_of[process.pid()] = judgements.size();
    Judgement& judgement = judgements.emplace_back(Locate(gang, event.worker(), process));
    judgement.time = event.time_ns() + static_cast<std::int64_t>(judgements.size());
    pb::Finding& finding = judgement.finding;
    finding.set_cause(pb::Cause::leaked_process);
    finding.set_severity(pb::Severity::warning);
    finding.set_summary(fmt::format("{} was still alive 1 s after its worker ended, and was {}",
                                    WhoPhrase(gang, event.worker(), process),
                                    event.leak().left_running() ? "left running" : "killed"));
    finding.set_signature(SignatureOf(
        pb::Cause::leaked_process,
        finding.test() +
            std::string(process.command().empty() ? "" : BaseName(process.command(0)))));
  }
}

}  // namespace

std::vector<Judgement> JudgeGang(const pb::RunStarted& run, const pb::Entry& entry,
                                 const GangRecord& gang) {
  return JudgeChains(run, entry, gang, ChainsOf(gang));
}

std::vector<Judgement> JudgeChains(const pb::RunStarted& run, const pb::Entry& entry,
                                   const GangRecord& gang, const std::vector<Chain>& chains) {
  std::vector<Judgement> judgements;
  for (size_t position = 0; position < chains.size(); ++position) {
    const Harm harm = HarmOf(gang, chains[position]);
    if (harm == Harm::kNotWorthTelling) continue;
    judgements.emplace_back(JudgeChain(gang, chains[position], harm)).chain = position;
  }
  JudgeCollectives(gang, chains, judgements);
  std::multimap<int, const pb::Event*> leaks;  // By worker.
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kLeak})) {
    leaks.emplace(event.worker(), &event);
  }
  for (const auto& [worker, leak] : leaks) JudgeLeaks(gang, *leak, chains, judgements);
  for (Judgement& judgement : judgements) {
    judgement.finding.set_time_ns(judgement.time);
    judgement.finding.set_reproduce(
        ReproduceCommand(run, entry, gang, judgement.test, {judgement.finding.earlier_test()}));
  }
  return judgements;
}

std::string WhoPhrase(const GangRecord& gang, int worker, const pb::Process& process) {
  const std::string& host = gang.Worker(worker).start.host();
  const bool is_own = process.has_rank() || process.ancestors().empty();
  std::string who =
      process.pid() != 0 && process.ancestors().empty() ? "the test's process" : "a process";
  if (gang.HasRank(process)) {
    who = fmt::format("{}rank {}", is_own && process.pid() != 0 ? "" : "a process of ",
                      gang.RankOf(worker, process));
  }
  if (!host.empty()) who += " on " + host;
  if (process.pid() == 0) return who;
  const std::string name = CalledBy(process.label(), process.command());
  return fmt::format("{} (pid {}{}{})", who, process.pid(), name.empty() ? "" : ", ", name);
}

}  // namespace rankwatch
