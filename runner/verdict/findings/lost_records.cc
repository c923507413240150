#include "runner/verdict/findings/lost_records.h"

#include <algorithm>
#include <set>

#include "proto/causes.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

std::vector<int> RanksWithLostDeaths(const GangRecord& gang) {
  std::set<int> recorded;
  for (const pb::Event& event : gang.evidence) {
    if (event.has_ending() && event.ending().process().ancestors().empty())
      recorded.insert(event.worker());
  }
  std::vector<int> ranks;
  for (const auto& [number, worker] : gang.workers) {
    const bool died = worker.end && worker.end->has_fatal_signal() && !worker.end->torn_down();
    if (died && !worker.start.wireup() && !recorded.contains(number))
      ranks.push_back(worker.start.rank());
  }
  return ranks;
}

void PutFirst(const std::string& doubt, pb::Finding& finding) {
  auto& evidence = *finding.mutable_evidence();
  *evidence.Add() = doubt;
  std::rotate(evidence.begin(), evidence.end() - 1, evidence.end());
}

}  // namespace

void NoteLostRecords(const GangRecord& gang, std::vector<Judgement>& judgements) {
  if (!gang.has_gaps) return;
  std::string doubt = "records of this gang may be lost, so the cause and the rank are uncertain";
  if (const std::vector<int> ranks = RanksWithLostDeaths(gang); !ranks.empty())
    doubt += "; none tells why " + RanksPhrase(ranks) + " died";
  for (Judgement& judgement : judgements) PutFirst(doubt, judgement.finding);
}

void NoteLostRecordsOfRun(pb::Report& report) {
  for (pb::Finding& finding : *report.mutable_findings()) {
    if (InfoOf(finding.cause()).kind == CauseInfo::Kind::kEndOfRun)
      PutFirst("records of this run may be lost, so the cause is uncertain", finding);
  }
}

}  // namespace rankwatch
