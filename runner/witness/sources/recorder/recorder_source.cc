#include "runner/witness/sources/recorder/recorder_source.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "runner/os/proc.h"
#include "runner/text/utf8.h"
#include "runner/witness/sources/recorder/recorder_offer.h"
#include "runner/witness/sources/recorder/ring_parser.h"
#include "runner/witness/sources/recorder/ring_receiver.h"

namespace rankwatch {
namespace {

// Once a worker's recordings of one kind have taken up these bytes of the journal, they name few
// collectives. Digests still tell whether the ranks agree.
constexpr size_t kSummaryBudget = 1 << 20;
constexpr size_t kFullBudget = 16 << 20;
constexpr size_t kMostSummarySteps = 256;
constexpr size_t kStepsPastBudget = 16;

struct WatchedRing {
  RingMapping mapping;
  google::protobuf::RepeatedPtrField<std::string> command;
  ring::Header told{};  // As of its last recording.
  std::vector<pb::KvSample> history;
  bool told_at_exit = false;
  ring::Word calls_seen = 0;
  Nanos standing_since = 0;  // When `calls_seen` last rose; 0 once that has been told.
};

// Keeps the samples at which the totals changed, and the higher of two when there are too many.
void AddKvSample(std::vector<pb::KvSample>& history, const pb::KvSample& sample) {
  constexpr size_t kMostSamples = 128;
  const auto totals = [](const pb::KvSample& one) {
    return std::pair(one.live_bytes(), one.block_bytes());
  };
  if (!history.empty() && totals(history.back()) == totals(sample)) return;
  if (history.size() == kMostSamples) {
    for (size_t i = 0; i < kMostSamples / 2; ++i)
      history[i] = std::ranges::max(history[2 * i], history[(2 * i) + 1], {}, totals);
    history.resize(kMostSamples / 2);
  }
  history.push_back(sample);
}

class RecorderSource : public EvidenceSource {
 public:
  explicit RecorderSource(const Parts& parts)
      : parts_(parts), receiver_(parts.scratch / ring::kSocketName) {
    OfferRecorder(parts.invocation, parts.scratch, parts.spec.entry().directory());
  }

  int Descriptor() const override { return receiver_.Descriptor(); }

  void Read() override {
    for (auto& [pid, mapping] : receiver_.Take()) Admit(pid, std::move(mapping));
  }

  void Tick() override {
    if (receiver_.AwaitsAny()) Read();
    for (auto at = rings_.begin(); at != rings_.end();) {
      auto& [pid, watched] = *at;
      Sample(watched);
      TellOfStandstill(pid, watched);
      // A passive witness never learns of a process that lives between two of its scans.
      const bool gone = !parts_.tree.Find(pid) && kill(pid, 0) != 0 && errno == ESRCH;
      if (gone) Tell(pid, watched, std::nullopt, Detail::kFull, true);
      at = gone ? rings_.erase(at) : std::next(at);
    }
  }

  void BeforeTurn(const Session& /*session*/, Turn turn) override {
    if (turn != Turn::kStart) TellAll(turn == Turn::kFailure ? Detail::kFull : Detail::kSummary);
  }

  void BeforeLook(pb::Look::Reason reason) override {
    if (reason != pb::Look::STUCK_CHECK) TellAll(Detail::kFull);
  }

  void OnExit(const TrackedProcess& process, WaitStatus status) override {
    WatchedRing* watched = RingOf(process.pid);
    if (!watched || (status.Succeeded() && !process.Whereabouts().in_session())) return;
    Tell(process.pid, *watched, process.Whereabouts(), Detail::kFull, true);
    watched->told_at_exit = true;
  }

  void OnGone(const TrackedProcess& process) override {
    WatchedRing* watched = RingOf(process.pid);
    if (!watched) return;
    const std::optional<WaitStatus> status =
        process.handle ? process.handle->Status() : std::nullopt;
    const bool succeeded = process.traced ? !process.killed : status && status->Succeeded();
    const bool ordinary = succeeded && !process.Whereabouts().in_session();
    Tell(process.pid, *watched, process.Whereabouts(),
         ordinary || watched->told_at_exit ? Detail::kSummary : Detail::kFull,
         !watched->told_at_exit);
    rings_.erase(process.pid);
  }

  void Finish() override {
    TellAll(Detail::kSummary);
    rings_.clear();
    receiver_.Close();
  }

 private:
  enum class Detail { kSummary, kFull };

  void Admit(pid_t pid, RingMapping mapping) {
    // The process has executed another program.
    if (auto old = rings_.extract(pid))
      Tell(pid, old.mapped(), WhereaboutsOf(pid), Detail::kSummary, false);
    WatchedRing watched{.mapping = std::move(mapping)};
    for (const std::string& word : ReadWords(pid, "cmdline")) {
      constexpr int kMostWords = 32;
      if (watched.command.size() < kMostWords) *watched.command.Add() = TextHead(word, 256);
    }
    rings_.emplace(pid, std::move(watched));
  }

  WatchedRing* RingOf(pid_t pid) {
    Read();
    const auto found = rings_.find(pid);
    return found == rings_.end() ? nullptr : &found->second;
  }

  pb::Whereabouts WhereaboutsOf(pid_t pid) const {
    const ProcessRef process = parts_.tree.Find(pid);
    return (process ? process : parts_.speaker())->Whereabouts();
  }

  void Sample(WatchedRing& watched) const {
    const std::optional<ring::Header> header = ParseRingHeader(watched.mapping.Bytes());
    if (!header || header->pools == 0) return;
    pb::KvSample sample;
    sample.set_time_ns(parts_.agent_link.Now());
    sample.set_live_bytes(RingTotal(header->live_bytes));
    sample.set_block_bytes(RingTotal(header->block_bytes));
    AddKvSample(watched.history, sample);
  }

  // The ring has the exact times of the last pools, and the witness's samples reach further back.
  void AddHistory(WatchedRing& watched, pb::KvTrace& trace) const {
    Sample(watched);
    auto& history = *trace.mutable_history();
    history.Add(watched.history.begin(), watched.history.end());
    std::ranges::stable_sort(history, {}, &pb::KvSample::time_ns);
  }

  // A launcher may kill the witness of a stuck rank before anything else makes it look.
  void TellOfStandstill(pid_t pid, WatchedRing& watched) {
    const std::optional<ring::Header> header = ParseRingHeader(watched.mapping.Bytes());
    if (!header || summary_bytes_ >= kSummaryBudget) return;
    if (std::exchange(watched.calls_seen, header->calls) != header->calls)
      watched.standing_since = MonotonicNow();
    if (watched.standing_since == 0 || MonotonicNow() - watched.standing_since < kSecond) return;
    watched.standing_since = 0;
    const ring::Header told = watched.told;
    Tell(pid, watched, std::nullopt, Detail::kSummary, false);
    watched.told = told;  // What did not fit may yet be wanted.
  }

  void TellAll(Detail detail) {
    Read();
    for (auto& [pid, watched] : rings_) Tell(pid, watched, std::nullopt, detail, false);
  }

  void Tell(pid_t pid, WatchedRing& watched, const std::optional<pb::Whereabouts>& where,
            Detail detail, bool ended) {
    const std::optional<ring::Header> header = ParseRingHeader(watched.mapping.Bytes());
    if (!header) return;
    const bool summary = detail == Detail::kSummary;
    const bool end_matters = ended && header->members > 0;
    if (summary && !end_matters && header->calls == watched.told.calls &&
        header->members == watched.told.members) {
      return;
    }
    size_t& spent = summary ? summary_bytes_ : full_bytes_;
    RingWish wish{.summary = summary,
                  .calls_told = watched.told.calls,
                  .members_told = watched.told.members,
                  .clock_offset = parts_.agent_link.Now() - MonotonicNow()};
    if (summary) wish.most_steps = spent < kSummaryBudget ? kMostSummarySteps : 0;
    if (!summary && spent >= kFullBudget) wish.most_steps = kStepsPastBudget;
    pb::Event event;
    pb::Recording& recording = *event.mutable_recording();
    recording = ParseRing(watched.mapping.Bytes(), wish).value_or(pb::Recording());
    watched.mapping.Rest();
    watched.told = *header;
    if (summary && !end_matters && recording.memberships().empty()) return;
    recording.set_pid(pid);
    recording.set_ended(ended);
    *recording.mutable_whereabouts() = where ? *where : WhereaboutsOf(pid);
    if (!summary || spent < kSummaryBudget) *recording.mutable_command() = watched.command;
    if (recording.has_kv()) AddHistory(watched, *recording.mutable_kv());
    spent += recording.ByteSizeLong();
    parts_.agent_link.Record(std::move(event));
  }

  Parts parts_;
  RingReceiver receiver_;
  std::map<pid_t, WatchedRing> rings_;
  size_t summary_bytes_ = 0;
  size_t full_bytes_ = 0;
};

}  // namespace

void AddRecorderSource(const EvidenceSource::Parts& parts, EvidenceSources& sources) {
  if (!parts.spec.listing()) sources.push_back(std::make_unique<RecorderSource>(parts));
}

}  // namespace rankwatch
