#include "runner/verdict/findings/further_deaths.h"

#include <set>

#include "proto/causes.h"
#include "runner/stack/frames.h"
#include "runner/verdict/incidents/signature.h"

namespace rankwatch {
namespace {

bool MayBeABugOfItsOwn(const Incident& later) {
  if (!later.ending || later.IsHang() || CommunicationEntry(later.Thread().native_stack()))
    return false;
  const pb::Cause::Value cause = later.diagnosis.cause;
  const bool by_another = InfoOf(cause).provoked_by_peers == CauseInfo::Provoked::kAlways ||
                          (cause == pb::Cause::killed &&
                           later.ending->signal().sender().relation() != pb::Sender::SELF);
  return !by_another && (later.process.has_rank() ||
                         later.process.whereabouts().role() != pb::Whereabouts::DESCENDANT);
}

// That of the first death as such. Ranks that die alike have it too, whatever a GPU explains.
std::string SignatureBeforeGpus(const Chain& chain) {
  const bool displaced = !chain.root.ending && !chain.consequences.empty() &&
                         chain.root.diagnosis.cause == pb::Cause::gpu_fault;
  Incident first = displaced ? chain.consequences.front() : chain.root;
  if (first.ending) first.diagnosis = Diagnose(*first.ending).value_or(first.diagnosis);
  first.kernel.clear();
  return SignatureOf(first);
}

std::vector<Judgement> JudgeOnlyDeath(const pb::RunStarted& run, const pb::Entry& entry,
                                      const GangRecord& gang, const Incident& death) {
  GangRecord alone;
  alone.start = gang.start;
  alone.ended = gang.ended;
  alone.cut_short = gang.cut_short;
  alone.workers = gang.workers;
  alone.session = gang.session;
  alone.chosen_by_plugin = gang.chosen_by_plugin;
  if (const TestRecord* test = death.Tests().empty() ? nullptr : gang.Test(death.Tests()[0]))
    alone.Enter(death.worker, death.Tests()[0]) = *test;
  pb::Event event;
  event.set_worker(death.worker);
  event.set_time_ns(death.time);
  *event.mutable_ending() = *death.ending;
  *event.mutable_ending()->mutable_process() = death.process;
  alone.Add(event);
  return JudgeGang(run, entry, alone);
}

}  // namespace

std::vector<Judgement> FurtherDeathsOf(const pb::RunStarted& run, const pb::Entry& entry,
                                       const GangRecord& gang, const Judgement& crash,
                                       const Chain& chain) {
  std::vector<Judgement> further;

  std::set<std::string> signatures = {SignatureBeforeGpus(chain)};
  for (const Incident& later : chain.consequences) {
    if (!MayBeABugOfItsOwn(later) || !signatures.insert(SignatureOf(later)).second) continue;
    for (Judgement& judgement : JudgeOnlyDeath(run, entry, gang, later)) {
      if (judgement.outcome == pb::Outcome::not_run) continue;
      judgement.finding.add_evidence("it came after the waived " + crash.finding.signature() +
                                     ", and may be a consequence of that");
      further.push_back(std::move(judgement));
    }
  }
  return further;
}

}  // namespace rankwatch
