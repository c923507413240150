#include "runner/verdict/findings/causality.h"

#include <algorithm>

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
  const bool unseen = one.threads().empty() || other.threads().empty();
  return unseen || (one.has_rank() && other.has_rank()) ||
         (one.has_socket() && other.has_socket()) ||
         std::ranges::find_first_of(one.private_pipes(), other.private_pipes()) !=
             one.private_pipes().end();
}

bool Follows(const Incident& later, const Incident& root) {
  if (IsAbove(root, later) && IsReaction(later)) return true;  // What it left behind.
  const bool takes_gang_down =
      root.ends_worker && (root.worker != later.worker || IsAbove(later, root));
  const bool same_test = InSameTest(root.process.whereabouts(), later.process.whereabouts());
  if (!takes_gang_down && !same_test) return false;
  // Ranks run the same code, and so meet the same bug.
  if (!later.IsHang() && SignatureOf(later) == SignatureOf(root) && root.ending &&
      root.ending->traced())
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

}  // namespace

std::vector<Chain> ChainsOf(const GangRecord& gang) {
  std::vector<Incident> incidents = IncidentsOf(gang);
  PutLikelyRootsFirst(incidents);
  std::vector<Chain> chains;
  for (Incident& incident : incidents) {
    const auto follows = [&](const Incident& earlier) { return Follows(incident, earlier); };
    const auto chain = std::ranges::find_if(chains, [&](const Chain& candidate) {
      // What a test got over is not to blame for the end of the worker.
      if (incident.ends_worker && !candidate.EndsWorker() &&
          InnerTestIsUnmoved(gang, candidate.root))
        return false;
      return follows(candidate.root) || std::ranges::any_of(candidate.consequences, follows);
    });
    if (chain != chains.end()) {
      chain->consequences.push_back(std::move(incident));
    } else {
      chains.push_back({std::move(incident)});
    }
  }
  for (Chain& chain : chains) {
    if (chain.root.IsHang()) ExplainHang(gang, chain.root);
  }
  BlameGpus(gang, chains);
  return chains;
}

}  // namespace rankwatch
