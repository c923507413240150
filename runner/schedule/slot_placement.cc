#include "runner/schedule/slot_placement.h"

#include <algorithm>
#include <utility>

namespace rankwatch {
namespace {

// One agent's part in a placement.
struct Share {
  size_t position = 0;  // Among all agents, node by node.
  int agent = 0;
  int slots = 0;
  int free_slots = 0;
  int ranks = 0;
};

std::vector<Share> EmptyShares(const std::vector<Node>& nodes, const std::vector<bool>& open) {
  std::vector<Share> shares;
  for (size_t node = 0; node < nodes.size(); ++node) {
    for (const Node::Agent& agent : nodes[node].agents()) {
      if (agent.slots == 0) continue;
      shares.push_back(
          {.position = shares.size(),
           .agent = agent.id,
           .slots = agent.slots,
           .free_slots = open[node] ? std::max(agent.slots - agent.slot_ranks, 0) : 0});
    }
  }
  return shares;
}

}  // namespace

std::optional<Placement> PlaceOnSlots(const Demand& demand, const std::vector<Node>& nodes,
                                      const std::vector<bool>& open) {
  std::vector<Share> shares = EmptyShares(nodes, open);
  if (shares.empty()) return std::nullopt;
  std::ranges::sort(
      shares, {}, [](const Share& share) { return std::pair(-share.free_slots, share.position); });
  for (int rank = 0; rank < demand.ranks; ++rank) ++shares[rank % shares.size()].ranks;

  int slots = 0;
  for (const Share& share : shares) slots += share.slots;
  const auto has_room = [&](const Share& share) {
    return share.free_slots >= (demand.ranks > slots ? share.slots : share.ranks);
  };
  if (!std::ranges::all_of(shares, has_room)) return std::nullopt;

  std::ranges::sort(shares, {}, &Share::position);
  Placement placement;
  for (const Share& share : shares) {
    placement.insert(placement.end(), share.ranks, RankPlacement{.agent = share.agent});
  }
  return placement;
}

}  // namespace rankwatch
