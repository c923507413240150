#include "runner/verdict/findings/consequences.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runner/stack/traceback_reader.h"
#include "runner/text/counted.h"
#include "runner/text/first_line.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"
#include "runner/verdict/causes/place.h"
#include "runner/verdict/hangs/hang_snapshot.h"

namespace rankwatch {
namespace {

std::string In(const std::string& place) { return place.empty() ? "" : " in " + place; }

class Collector {
 public:
  Collector(const GangRecord& gang, const Chain& chain) : gang_(gang), chain_(chain) {}

  // Each process is told of once.
  void Add(int worker, const pb::Process& process, const std::string& verb,
           const std::string& place = "", std::optional<std::int64_t> time = std::nullopt) {
    const bool is_root = worker == chain_.root.worker && process.pid() == chain_.root.process.pid();
    if (is_root || !told_.emplace(worker, process.pid()).second) return;
    pb::Consequence& consequence = consequences_.emplace_back();
    consequence.set_rank(gang_.RankOf(worker, process));
    consequence.set_pid(process.pid());
    consequence.set_unranked(!gang_.HasRank(process));
    consequence.set_host(gang_.Worker(worker).start.host());
    *consequence.mutable_command() = process.command();
    consequence.set_process_name(process.label());
    consequence.set_action(verb + place);
    const std::string when =
        time ? fmt::format(" {} later", SecondsPhrase(Seconds(*time - chain_.root.time))) : "";
    consequence.set_summary(verb + when + place);
    consequence.set_is_rank(
        process.has_rank() ||
        (gang_.start.ranks() > 1 && process.pid() == gang_.Worker(worker).start.pid()));
  }

  std::vector<pb::Consequence> Take() { return std::move(consequences_); }

 private:
  const GangRecord& gang_;
  const Chain& chain_;
  std::set<std::pair<int, int>> told_;
  std::vector<pb::Consequence> consequences_;
};

// Ranks that a test started itself, which then gave up or were ended by their launcher.
void AddOwnRanks(const GangRecord& gang, const Chain& chain, Collector& collector) {
  const Incident& root = chain.root;
  if (!root.process.has_rank()) return;
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kEnding})) {
    const pb::Process& process = event.ending().process();
    if (process.has_rank() && event.worker() == root.worker && event.time_ns() >= root.time &&
        process.started_ns() <= root.time && !Diagnose(event.ending())) {
      collector.Add(event.worker(), process, EndPhrase(event.ending()), "", event.time_ns());
    }
  }
}

void AddPeers(const GangRecord& gang, const Chain& chain, const HangSnapshot& snapshot,
              Collector& collector) {
  const TestRecord* test = chain.root.Tests().empty() ? nullptr : gang.Test(chain.root.Tests()[0]);
  for (const auto& [worker, record] : gang.workers) {
    if (record.start.wireup() || (worker == chain.root.worker && !chain.root.IsHang())) continue;
    const std::optional<ThreadView> seen = snapshot.TestThread(worker, record.start.pid());
    pb::Process unseen;
    unseen.set_pid(record.start.pid());
    const pb::Process& process = seen ? seen->owner->process : unseen;
    if (test && test->ReadDetails().failures.contains(worker) && worker != chain.root.worker) {
      const pb::Event& failure = *test->ReadDetails().failures.at(worker);
      const std::string& message = failure.test_failed().message();
      collector.Add(
          worker, process, "failed", ": " + FirstLineOf(message),
          failure.time_ns() >= chain.root.time ? std::optional(failure.time_ns()) : std::nullopt);
    } else if (seen && chain.EndsWorker() && !record.running.empty()) {
      collector.Add(worker, process, "was ended while waiting", In(seen->summary->place));
    }
  }
}

pb::Consequence LaterFailuresOf(const GangRecord& gang, const Chain& chain) {
  constexpr size_t kMostNamed = 5;
  const Incident& root = chain.root;
  const std::vector<std::string>& tests = chain.later_failures;
  pb::Consequence consequence;
  consequence.set_rank(gang.RankOf(root.worker, root.process));
  consequence.set_pid(root.process.pid());
  consequence.set_unranked(!gang.HasRank(root.process));
  consequence.set_host(gang.Worker(root.worker).start.host());
  consequence.set_action(fmt::format(
      "failed {} with its CUDA context broken: {}{}", Counted(tests.size(), "later test"),
      fmt::join(tests.begin(), tests.begin() + std::min(tests.size(), kMostNamed), ", "),
      tests.size() > kMostNamed ? " and others" : ""));
  consequence.set_summary(consequence.action());
  return consequence;
}

}  // namespace

std::vector<pb::Consequence> ConsequencesOf(const GangRecord& gang, const Chain& chain) {
  Collector collector(gang, chain);
  const HangSnapshot snapshot(gang, chain.root.time, chain.root.time);
  for (const Incident& later : chain.consequences) {
    if (later.traceback) {
      // A parent's message often quotes its child's.
      constexpr size_t kLongest = 60;
      const pb::PythonException& exception = FirstException(*later.traceback);
      const std::string message = FirstLineOf(exception.message());
      collector.Add(later.worker, later.process, "raised " + exception.type(),
                    In(PlaceOf(later.Thread())) +
                        (message.empty() ? "" : ": " + TextHead(message, kLongest)) +
                        (message.size() > kLongest ? "…" : ""),
                    later.time);
    } else if (!later.IsHang()) {
      collector.Add(later.worker, later.process, later.diagnosis.predicate,
                    In(PlaceOf(later.Thread())), later.time);
    } else if (const std::optional<ThreadView> seen =
                   snapshot.TestThread(later.worker, later.process.pid())) {
      collector.Add(later.worker, seen->owner->process, "hung",
                    In(seen->summary->place) +
                        (later.stalled ? " until the stall timeout" : " until the time limit"));
    }
  }
  AddOwnRanks(gang, chain, collector);
  AddPeers(gang, chain, snapshot, collector);
  for (const pb::Event& event : gang.evidence.WithSessionEnds({pb::Event::kLeak})) {
    const bool ends_tree = event.has_ending() && EndsWorker(event.ending());
    for (const pb::Process& process :
         ends_tree ? event.ending().survivors() : event.leak().processes()) {
      if (WasLeftBehind(chain, event.worker(), process))
        collector.Add(event.worker(), process, "was left behind");
    }
  }
  std::vector<pb::Consequence> consequences = collector.Take();
  if (chain.root.diagnosis.cause == pb::Cause::gpu_fault && !chain.later_failures.empty())
    consequences.push_back(LaterFailuresOf(gang, chain));
  return consequences;
}

bool WasLeftBehind(const Chain& chain, int worker, const pb::Process& process) {
  return std::ranges::any_of(process.ancestors(),
                             [&](int ancestor) { return chain.Includes(worker, ancestor); });
}

}  // namespace rankwatch
