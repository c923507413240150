#include "runner/verdict/findings/causality.h"

#include <algorithm>
#include <map>
#include <set>

#include "runner/verdict/exceptions/child_facts.h"
#include "runner/verdict/exceptions/exceptions.h"
#include "runner/verdict/findings/followers.h"
#include "runner/verdict/findings/launched_ranks.h"
#include "runner/verdict/gpu/gpu_causes.h"
#include "runner/verdict/hangs/hang.h"
#include "runner/verdict/incidents/signature.h"

namespace rankwatch {
namespace {

bool IsAbove(const Incident& above, const Incident& below) {
  return above.worker == below.worker &&
         std::ranges::count(below.process.ancestors(), above.process.pid()) > 0;
}

// Whether one process could have felt the other's death.
bool AreLinked(const Incident& root, const Incident& later) {
  const pb::Process& one = root.process;
  const pb::Process& other = later.process;
  if (root.worker != later.worker || one.pid() == other.pid() || IsAbove(later, root) ||
      later.IsHang())
    return true;
  // A signal from inside the tree is somebody's answer to the death.
  if (later.ending && later.ending->signal().sender().relation() > pb::Sender::SELF &&
      !IsFromOutside(*later.ending))
    return true;
  const bool unseen =
      one.threads().empty() || other.threads().empty() || root.traceback || later.traceback;
  return unseen || (one.has_rank() && other.has_rank()) ||
         (one.has_socket() && other.has_socket()) ||
         std::ranges::find_first_of(one.private_pipes(), other.private_pipes()) !=
             one.private_pipes().end();
}

// An engine takes a while to fall apart, and its fixture's next test may have begun by then.
bool IsSameEngine(const GangRecord& gang, const Incident& later, const Incident& root) {
  if (root.worker != later.worker || root.process.fixture_pid() == 0 ||
      root.process.fixture_pid() != later.process.fixture_pid())
    return false;
  const TestRecord* test = root.Tests().empty() ? nullptr : gang.Test(root.Tests()[0]);
  return later.traceback || root.traceback || (test && test->FirstFailure());
}

bool Follows(const GangRecord& gang, const Incident& later, const Incident& root) {
  if (IsAbove(root, later) && IsReaction(later)) return true;  // What it left behind.
  const bool takes_gang_down =
      root.ends_worker && (root.worker != later.worker || IsAbove(later, root));
  const bool same_test = InSameTest(root.process.whereabouts(), later.process.whereabouts());
  if (!takes_gang_down && !same_test && !IsSameEngine(gang, later, root)) return false;
  // Ranks run the same code, and so meet the same bug.
  if (!later.IsHang() && SignatureOf(later) == SignatureOf(root) &&
      (root.traceback || (root.ending && root.ending->traced())))
    return true;
  const bool was_there = later.worker != root.worker || later.process.started_ns() <= root.time;
  // Ranks wait long for each other. A program that outlives a mere descendant by a minute has got
  // over it.
  constexpr double kGotOverS = 60;
  const bool got_over = !root.ends_worker && !root.process.has_rank() && !later.IsHang() &&
                        Seconds(later.time - root.time) > kGotOverS;
  return !got_over && IsReaction(later) && was_there && AreLinked(root, later);
}

// Without tracing a death is seen only after the peers have felt it, and they may be seen first.
void PutLikelyRootsFirst(std::vector<Incident>& incidents) {
  constexpr std::int64_t kBlur = 1'000'000'000;
  const auto strength = [](const Incident& incident) {
    if (!IsReaction(incident) || incident.diagnosis.mark == "SIGKILL") return 2;
    return incident.ending && incident.ending->has_signal() ? 1 : 0;
  };
  for (auto at = incidents.begin(); at != incidents.end(); ++at) {
    if (!at->ending || at->ending->signal().time_ns() != 0 || at->ending->traced()) continue;
    const std::int64_t time = at->time;
    const int own = strength(*at);
    for (auto to = at;
         to != incidents.begin() && time - (to - 1)->time < kBlur && strength(*(to - 1)) < own;
         --to) {
      to->time = (to - 1)->time;
      std::iter_swap(to, to - 1);
    }
  }
}

// The chains so far, by all that can make a later incident follow from one of theirs.
class ChainIndex {
 public:
  void Add(const Incident& incident, size_t chain) {
    by_test_[OutermostOf(incident)].insert(chain);
    by_process_[{incident.worker, incident.process.pid()}].insert(chain);
    if (incident.ends_worker) ending_workers_.insert(chain);
    if (const int top = incident.process.fixture_pid(); top != 0)
      by_process_[{incident.worker, top}].insert(chain);
  }

  // In their order.
  std::set<size_t> CandidatesFor(const Incident& later) {
    std::set<size_t> candidates = ending_workers_;
    const auto add = [&](const std::set<size_t>& more) {
      candidates.insert(more.begin(), more.end());
    };
    add(by_test_[OutermostOf(later)]);
    add(by_process_[{later.worker, later.process.pid()}]);
    for (const int ancestor : later.process.ancestors()) add(by_process_[{later.worker, ancestor}]);
    return candidates;
  }

 private:
  static std::string OutermostOf(const Incident& incident) {
    return incident.Tests().empty() ? "" : incident.Tests()[0];
  }

  std::map<std::string, std::set<size_t>> by_test_;
  std::map<std::pair<int, int>, std::set<size_t>> by_process_;
  std::set<size_t> ending_workers_;
};

// An exception comes before the death of its own process, however late its traceback was read.
void AddInOrder(std::vector<Incident> exceptions, std::vector<Incident>& incidents) {
  std::ranges::move(incidents, std::back_inserter(exceptions));
  std::ranges::stable_sort(exceptions, {}, &Incident::time);
  incidents = std::move(exceptions);
}

// A process that has given up is often what a test waits for.
void NoteChildren(const GangRecord& gang, Incident& hang) {
  if (hang.diagnosis.cause != pb::Cause::hang) return;
  std::ranges::move(
      ChildFactsOf(gang, hang.Tests().empty() ? "" : hang.Tests()[0], hang.time).lines,
      std::back_inserter(hang.diagnosis.evidence));
}

}  // namespace

std::vector<Chain> ChainsOf(const GangRecord& gang, const Focus& focus) {
  const Evidence::Events events = gang.evidence.In(focus);
  const ProcessEnds ends(events);
  std::vector<Incident> incidents = IncidentsOf(gang, events);
  PutLikelyRootsFirst(incidents);
  AddInOrder(ExceptionsIn(gang, events, ends, incidents), incidents);
  std::vector<Chain> chains;
  ChainIndex index;
  for (Incident& incident : incidents) {
    const auto follows = [&](const Incident& earlier) { return Follows(gang, incident, earlier); };
    const std::set<size_t> candidates = index.CandidatesFor(incident);
    const auto chain = std::ranges::find_if(candidates, [&](size_t position) {
      const Chain& candidate = chains[position];
      // What a test got over is not to blame for the end of the worker.
      if (incident.ends_worker && !candidate.EndsWorker() &&
          InnerTestIsUnmoved(gang, candidate.root))
        return false;
      return follows(candidate.root) || std::ranges::any_of(candidate.consequences, follows);
    });
    index.Add(incident, chain != candidates.end() ? *chain : chains.size());
    if (chain != candidates.end()) {
      chains[*chain].consequences.push_back(std::move(incident));
    } else {
      chains.push_back({std::move(incident)});
    }
  }
  for (Chain& chain : chains) {
    if (!chain.root.IsHang()) continue;
    ExplainHang(gang, chain.root);
    NoteChildren(gang, chain.root);
  }
  BlameFailedRanks(gang, chains);
  TieToFixtures(gang, Victims(gang, events, ends), chains);
  BlameGpus(gang, focus, chains);
  return chains;
}

}  // namespace rankwatch
