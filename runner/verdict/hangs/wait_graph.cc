#include "runner/verdict/hangs/wait_graph.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace rankwatch {
namespace {

// A chain of waits, from its end backwards.
struct ReversedChain {
  std::vector<const WaitEdge*> edges;
  bool ends_in_busy_thread = false;
};

// Whether the thread is at fault itself when no holder is. To be stuck at a lock or at a full pipe
// is as a rule the bug, whereas to wait for a child or a peer is not.
bool CountsAsBusy(const WaitEdge& edge) {
  using enum WaitEdge::Resource;
  return edge.resource == kNothing || edge.resource == kMutex || edge.resource == kFileLock ||
         edge.resource == kRoomInPipe || edge.resource == kFile;
}

ReversedChain ToOddOneOut(std::vector<ReversedChain> chains) {
  std::vector<ThreadView> ends;
  ends.reserve(chains.size());
  for (const ReversedChain& chain : chains) ends.push_back(chain.edges.front()->from);
  const auto odd = std::ranges::find(ends, OddOneOut(ends).thread, &ThreadView::thread);
  return std::move(chains[odd - ends.begin()]);
}

ReversedChain Follow(const WaitGraph& graph, const WaitEdge& edge,
                     std::set<const pb::Thread*>& visited) {
  std::vector<ThreadView> fresh = edge.holders;
  std::erase_if(fresh, [&](const ThreadView& next) { return !visited.insert(next.thread).second; });
  std::vector<ReversedChain> busy;
  std::vector<ReversedChain> waiting;
  for (const ThreadView& next : fresh) {
    ReversedChain chain = Follow(graph, graph.EdgeOf(next), visited);
    (chain.ends_in_busy_thread ? busy : waiting).push_back(std::move(chain));
  }
  ReversedChain chain{.ends_in_busy_thread = CountsAsBusy(edge)};
  if (!busy.empty()) {
    chain = ToOddOneOut(std::move(busy));
  } else if ((edge.certain || edge.passes_blame) && !waiting.empty()) {
    // Where the other end only waits for input from this one, the one that is nearer the test is
    // told.
    ReversedChain further = ToOddOneOut(std::move(waiting));
    const pb::Wait& last = further.edges.front()->from.thread->wait();
    const bool waits_back =
        (last.kind() == pb::Wait::SOCKET || last.kind() == pb::Wait::PIPE_READ) &&
        std::ranges::count(last.peers(), edge.from.owner->process.pid()) > 0;
    const bool may_owe =
        edge.resource == WaitEdge::Resource::kSocket || edge.from.thread->wait().polls();
    if (!may_owe || !waits_back) chain = std::move(further);
  }
  chain.edges.push_back(&edge);
  return chain;
}

}  // namespace

WaitGraph::WaitGraph(std::vector<WaitEdge> edges) : edges_(std::move(edges)) {
  for (size_t position = 0; position < edges_.size(); ++position)
    positions_[edges_[position].from.thread] = position;
}

std::vector<const WaitEdge*> WaitGraph::ChainFrom(const ThreadView& start) const {
  std::set<const pb::Thread*> visited = {start.thread};
  const ReversedChain chain = Follow(*this, EdgeOf(start), visited);
  return {chain.edges.rbegin(), chain.edges.rend()};
}

ThreadView OddOneOut(const std::vector<ThreadView>& threads) {
  std::map<std::string_view, int> sharing;
  for (const ThreadView& one : threads) ++sharing[one.summary->likeness];
  return std::ranges::min(threads, {}, [&](const ThreadView& one) {
    return std::tuple(one.owner->process.stop_signal().empty(), one.summary->lost,
                      one.summary->communicating, sharing[one.summary->likeness], one.owner->rank);
  });
}

}  // namespace rankwatch
