#include "runner/verdict/hangs/wait_chain.h"

#include <fmt/format.h>

#include <algorithm>

#include "runner/text/phrases.h"
#include "runner/verdict/causes/place.h"

namespace rankwatch {

namespace {

pb::WaitLink LinkOf(const GangRecord& gang, const ThreadView& seen, bool certain) {
  const pb::Process& process = seen.owner->process;
  const bool runs_tests = process.whereabouts().role() == pb::Whereabouts::TEST_PROCESS;
  std::string who = runs_tests ? "the test" : NamePhrase(process);
  if (process.has_rank() || (runs_tests && gang.HasRank(process)))
    who = RanksPhrase({seen.owner->rank});
  if (seen.thread != HangSnapshot::MainThread(*seen.owner).thread)
    who = fmt::format("thread {} ({}) of {}", seen.thread->tid(), seen.thread->name(), who);

  pb::WaitLink link;
  link.set_who(who);
  link.set_place(seen.summary->place);
  link.set_waits_on(seen.WaitsOn());
  link.set_certain(certain);
  link.set_rank(seen.owner->rank);
  link.set_unranked(!gang.HasRank(process));
  link.set_pid(process.pid());
  link.set_tid(seen.thread->tid());
  return link;
}

// The only thread that can end the wait; null if that is not certain.
const WaitEdge* SoleHolder(const WaitGraph& waits, const WaitEdge& edge) {
  const pb::Wait& wait = edge.from.thread->wait();
  const bool is_of_process = wait.kind() != pb::Wait::THREAD && wait.kind() != pb::Wait::GIL;
  if (!is_of_process) return edge.holders.size() == 1 ? &waits.EdgeOf(edge.holders[0]) : nullptr;
  const bool is_plain = wait.kind() == pb::Wait::CHILD || wait.kind() == pb::Wait::FILE_LOCK ||
                        wait.kind() == pb::Wait::SOCKET || wait.kind() == pb::Wait::PIPE_READ ||
                        wait.kind() == pb::Wait::PIPE_WRITE;
  if (!is_plain || wait.peers_size() != 1 || (wait.polls() && wait.kind() == pb::Wait::CHILD))
    return nullptr;
  const auto holder = std::ranges::find_if(waits.Edges(), [&](const WaitEdge& other) {
    const ProcessView& owner = *other.from.owner;
    return owner.worker == edge.from.owner->worker && owner.process.pid() == wait.peers(0) &&
           (owner.process.threads_size() == 1 || wait.kind() == pb::Wait::CHILD);
  });
  return holder == waits.Edges().end() ? nullptr : &*holder;
}

// Adds the edges that lead from the last back into the chain, if all waits on that cycle are
// certain.
bool CloseCycle(const WaitGraph& waits, std::vector<const WaitEdge*>& chain) {
  std::vector<const WaitEdge*> passed = {chain.back()};
  const WaitEdge* next = SoleHolder(waits, *chain.back());
  for (; next && std::ranges::count(passed, next) == 0; next = SoleHolder(waits, *next))
    passed.push_back(next);
  if (!next) return false;
  for (const WaitEdge* edge : passed) {
    if (std::ranges::count(chain, edge) == 0) chain.push_back(edge);
  }
  return true;
}

bool IsInCollective(const ThreadView& seen) {
  return seen.summary->communicating && seen.thread->wait().peers().empty();
}

}  // namespace

void AddWaitChain(const GangRecord& gang, const WaitGraph& waits, const ThreadView& start,
                  const std::vector<ThreadView>& peers, bool proven, Incident& hang) {
  std::vector<const WaitEdge*> chain = waits.ChainFrom(start);
  const WaitEdge* blamed = chain.back();
  hang.deadlock = CloseCycle(waits, chain);
  // Whoever waits for all ranks waits for those that are held up too.
  const auto rank = std::ranges::find_if(
      chain, [&](const WaitEdge* edge) { return gang.HasRank(edge->from.owner->process); });
  const auto peer = std::ranges::find_if(peers, [&](const ThreadView& one) {
    return IsInCollective(one) && one.summary->likeness != blamed->from.summary->likeness;
  });
  const bool adds_peer = rank != chain.end() && peer != peers.end() &&
                         std::ranges::none_of(chain, [&](const WaitEdge* edge) {
                           return edge->from.thread == peer->thread;
                         });
  for (const WaitEdge* edge : chain) {
    if (adds_peer && edge == *rank) {
      if (!hang.wait_chain.empty()) hang.wait_chain.back().set_certain(false);
      hang.wait_chain.push_back(LinkOf(gang, *peer, proven));
    }
    const bool certain = edge == chain.back() || (edge->certain && edge->holders.size() == 1) ||
                         (!edge->passes_blame && SoleHolder(waits, *edge));
    hang.wait_chain.emplace_back(LinkOf(gang, edge->from, certain)).set_blamed(edge == blamed);
  }
}

void AddWaitForMissingRank(const GangRecord& gang, const std::vector<ThreadView>& peers,
                           Incident& hang) {
  if (!peers.empty()) hang.wait_chain.push_back(LinkOf(gang, peers.front(), false));
  pb::WaitLink& link = hang.wait_chain.emplace_back();
  link.set_rank(gang.RankOf(hang.worker, hang.process));
  link.set_who(RanksPhrase({link.rank()}) + ", which is no longer in the test");
  link.set_pid(hang.process.pid());
  link.set_certain(true);
  link.set_blamed(true);
}

}  // namespace rankwatch
