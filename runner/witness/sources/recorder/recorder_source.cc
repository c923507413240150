#include "runner/witness/sources/recorder/recorder_source.h"

#include <algorithm>
#include <csignal>
#include <iterator>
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
  explicit RecorderSource(const Context& context)
      : context_(context), receiver_(context.scratch / ring::kSocketName) {
    OfferRecorder(context.invocation, context.scratch, context.spec.entry().directory());
  }

  int Descriptor() const override { return receiver_.Descriptor(); }

  bool Collect(bool periodic) override {
    std::ranges::move(receiver_.Take(), std::back_inserter(handed_over_));
    sample_due_ = periodic && !rings_.empty();
    return sample_due_ || !handed_over_.empty();
  }

  void Record() override {
    for (auto& [pid, mapping] : std::exchange(handed_over_, {})) Admit(pid, std::move(mapping));
    if (std::exchange(sample_due_, false)) SampleAll();
  }

  void OnTestEdge(TestEdge edge, const Session& /*session*/) override {
    if (edge == TestEdge::kFailure) TellAll(Detail::kFull);
    if (edge == TestEdge::kFinish) TellAll(Detail::kSummary);
  }

  void OnProcess(const ProcessEvent& event) override {
    if (event.kind == ProcessEvent::Kind::kSnapshot) TellAll(Detail::kFull);
    if (event.kind == ProcessEvent::Kind::kExit && !event.IsOrdinaryExit())
      TellAtExit(event.process);
    if (event.kind == ProcessEvent::Kind::kGone) TellAndForget(event.process);
  }

  std::uint64_t Steps() const override {
    std::uint64_t calls = 0;
    for (const auto& [pid, watched] : rings_)
      calls += ParseRingHeader(watched.mapping.Bytes()).value_or(ring::Header{}).calls;
    return calls;
  }

  void Finish() override {
    TellAll(Detail::kSummary);
    rings_.clear();
    receiver_.Close();
  }

 private:
  enum class Detail { kSummary, kFull };

  void SampleAll() {
    for (auto at = rings_.begin(); at != rings_.end();) {
      auto& [pid, watched] = *at;
      Sample(watched);
      TellOfStandstill(pid, watched);
      // A passive witness never learns of a process that lives between two of its scans.
      const bool gone = !context_.tree.Find(pid) && kill(pid, 0) != 0 && errno == ESRCH;
      if (gone) Tell(pid, watched, std::nullopt, Detail::kFull, true);
      at = gone ? rings_.erase(at) : std::next(at);
    }
  }

  void TellAtExit(const TrackedProcess& process) {
    WatchedRing* watched = RingOf(process.pid);
    if (!watched) return;
    Tell(process.pid, *watched, process.Whereabouts(), Detail::kFull, true);
    watched->told_at_exit = true;
  }

  void TellAndForget(const TrackedProcess& process) {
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

  void AdmitAll() {
    std::ranges::move(receiver_.Take(), std::back_inserter(handed_over_));
    for (auto& [pid, mapping] : std::exchange(handed_over_, {})) Admit(pid, std::move(mapping));
  }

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

  // The loop has collected what the process handed over before it stopped.
  WatchedRing* RingOf(pid_t pid) {
    if (receiver_.AwaitsAny()) AdmitAll();
    const auto found = rings_.find(pid);
    return found == rings_.end() ? nullptr : &found->second;
  }

  pb::Whereabouts WhereaboutsOf(pid_t pid) const {
    const ProcessRef process = context_.tree.Find(pid);
    return (process ? process : context_.tree.Speaker())->Whereabouts();
  }

  void Sample(WatchedRing& watched) const {
    const std::optional<ring::Header> header = ParseRingHeader(watched.mapping.Bytes());
    if (!header || header->pools == 0) return;
    pb::KvSample sample;
    sample.set_time_ns(context_.agent_link.Now());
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
    AdmitAll();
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
                  .clock_offset = context_.agent_link.Now() - MonotonicNow()};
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
    context_.agent_link.Record(std::move(event));
  }

  Context context_;
  RingReceiver receiver_;
  std::vector<RingReceiver::Handover> handed_over_;
  bool sample_due_ = false;
  std::map<pid_t, WatchedRing> rings_;
  size_t summary_bytes_ = 0;
  size_t full_bytes_ = 0;
};

}  // namespace

std::unique_ptr<EvidenceSource> MakeRecorderSource(const EvidenceSource::Context& context) {
  return context.spec.listing() ? nullptr : std::make_unique<RecorderSource>(context);
}

}  // namespace rankwatch
