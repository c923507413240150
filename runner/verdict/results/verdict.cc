#include "runner/verdict/results/verdict.h"

#include <algorithm>
#include <tuple>

#include "runner/verdict/record/bounds.h"
#include "runner/verdict/results/interruption.h"

namespace rankwatch {
namespace {

const pb::Entry& FirstEntryOf(const pb::RunStarted& run) {
  return run.plan().entries().empty() ? pb::Entry::default_instance() : run.plan().entries(0);
}

}  // namespace

void Verdict::AddInPlace(pb::Event& event) {
  BringIntoBounds(event);
  AddToRun(event);
  if (event.gang() != 0) AddToGang(event);
}

void Verdict::NoteGap() {
  has_gaps_ = true;
  for (auto& [id, gang] : gangs_) {
    // What cut a gang short may be told only after its end.
    if (gang.ended && !(gang.cut_short && gangs_of_attempt_.contains(id))) continue;
    gang.has_gaps = true;
    results_.erase(id);
  }
}

void Verdict::AddToRun(const pb::Event& event) {
  if (event.has_run_started()) Start(event);
  latest_ = std::max(latest_, event.time_ns());
  if (event.has_run_finished()) Finish();
  if (event.has_run_interrupted()) Interrupt(event);
  if (event.has_agent_lost()) {
    silences_.push_back(event);
    for (const int gang : gangs_of_attempt_) Recut(gang);
  }
  if (event.has_entry_dropped()) dropped_[event.entry_dropped().entry()] = event.entry_dropped();
  if (event.has_job_finished())
    finished_jobs_.emplace(event.job_finished().entry(), event.job_finished().job());
  if (event.has_entry_excused())
    excused_[event.entry_excused().entry()] = event.entry_excused().excuse();
  if (event.has_round_finished()) FinishRound(event.round_finished());
  if (event.has_run_halted()) halted_ = true;
  if (event.has_node_facts()) {
    nodes_.push_back(event.node_facts());
    ForgetResults();
  }
}

void Verdict::AddToGang(pb::Event& event) {
  const int id = event.gang();
  if (!gangs_.contains(id)) {
    gangs_of_attempt_.insert(id);
    gangs_[id].resumption = resumptions_;
  }
  GangRecord& gang = gangs_[id];
  results_.erase(id);
  const bool may_move_cut = event.worker() == 0 || event.has_worker_started() ||
                            event.has_worker_ended() || event.time_ns() < gang.earliest;
  if (const auto interruption = InterruptionIn(event, gang.Worker(event.worker()).start.host()))
    Interrupt(*interruption);
  if (event.has_gang_started()) {
    File(id, event.gang_started().entry());
    event.mutable_gang_started()->set_entry(gang.start.entry());
  }
  if (event.has_gang_ended()) {
    gang.ended = ++gang_ends_[id] >= std::max(1, run_.exec_ranks());
    gang.cut_short = gang.cut_short || event.gang_ended().cut_short();
  } else {
    gang.Add(event);
  }
  if (may_move_cut) Recut(id);
}

void Verdict::Start(const pb::Event& event) {
  started_ = started_ ? std::min(started_, event.time_ns()) : event.time_ns();
  ForgetResults();
  if (event.run_started().exec_ranks() > 0) return JoinExec(event.run_started());
  run_ = event.run_started();
  // What ended the earlier attempt is history.
  for (auto& [id, gang] : gangs_) {
    if (gang.ended) continue;
    gang.ended = gang.cut_short = true;
    gang.cut_at = gang.cut_at.value_or(latest_);
  }
  gangs_of_attempt_.clear();
  if (!gangs_.empty()) ++resumptions_;
  finishes_ = 0;
  interruption_.reset();
  silences_.clear();
  dropped_.clear();
  excused_.clear();
  nodes_.clear();
  halted_ = false;
}

// The ranks may run different commands, and yet are one gang. One of them stands for all.
void Verdict::JoinExec(const pb::RunStarted& rank) {
  const auto precedence = [](const pb::RunStarted& run) {
    const pb::Entry& entry = FirstEntryOf(run);
    return std::tuple(entry.command().empty(), entry.name(),
                      std::vector(entry.command().begin(), entry.command().end()), run.directory(),
                      run.host());
  };
  if (run_.exec_ranks() <= 0 || precedence(rank) < precedence(run_)) run_ = rank;
  for (const auto& [id, gang] : gangs_) File(id, "");
}

void Verdict::Finish() {
  ++finishes_;
  if (!Finished()) return;
  for (auto& [id, gang] : gangs_) {
    if (gang.ended || !gang.has_gaps) continue;
    gang.ended = true;
    gang.cut_short = gang.cut_short || interruption_ || !silences_.empty() || halted_;
    results_.erase(id);
    Recut(id);
  }
}

void Verdict::Interrupt(const pb::Event& event) {
  if (interruption_ && !Precedes(event, *interruption_)) return;
  interruption_ = event;
  for (const int gang : gangs_of_attempt_) Recut(gang);
}

void Verdict::File(int gang, const std::string& entry) {
  pb::GangStarted& start = gangs_.at(gang).start;
  gangs_of_entry_[start.entry()].erase(gang);
  start.set_entry(run_.exec_ranks() > 0 ? FirstEntryOf(run_).name() : entry);
  gangs_of_entry_[start.entry()].insert(gang);
}

void Verdict::Recut(int gang) {
  if (!gangs_of_attempt_.contains(gang)) return;
  GangRecord& record = gangs_.at(gang);
  // A coordinator cuts short each gang that still runs when it hears of an interruption.
  const bool was_spared = record.ended && !record.cut_short && run_.exec_ranks() <= 0;
  const auto cut_at = was_spared ? std::nullopt : CutOf(record, interruption_, silences_);
  if (std::exchange(record.cut_at, cut_at) != cut_at) results_.erase(gang);
}

void Verdict::ForgetResults() {
  waivers_.reset();
  results_.clear();
}

void Verdict::FinishRound(const pb::RoundFinished& round) {
  ++rounds_[round.entry()];
  if (round.kept()) {
    kept_rounds_.emplace(round.entry(), round.round());
    return;
  }
  std::erase_if(gangs_of_entry_[round.entry()], [&](int gang) {
    if (gangs_.at(gang).start.round() != round.round()) return false;
    gangs_.erase(gang);
    gang_ends_.erase(gang);
    gangs_of_attempt_.erase(gang);
    results_.erase(gang);
    return true;
  });
}

const pb::Entry& Verdict::EntryOf(const GangRecord& gang) const {
  const auto& entries = run_.plan().entries();
  const auto found = std::ranges::find(entries, gang.start.entry(), &pb::Entry::name);
  return found == entries.end() ? pb::Entry::default_instance() : *found;
}

const GangResults& Verdict::ResultsOfGang(int gang) const {
  const auto [results, is_new] = results_.try_emplace(gang);
  const GangRecord& record = gangs_.at(gang);
  if (is_new) results->second = ResultsOf(run_, EntryOf(record), record, WaiversInForce());
  return results->second;
}

const WaiverIndex& Verdict::WaiversInForce() const {
  if (!waivers_) waivers_.emplace(WaiversOfPlatform(run_.plan(), nodes_));
  return *waivers_;
}

}  // namespace rankwatch
