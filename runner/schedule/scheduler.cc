#include "runner/schedule/scheduler.h"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "runner/schedule/gpu_placement.h"
#include "runner/schedule/slot_placement.h"

namespace rankwatch {
namespace {

// Those of `items`, one for each node, that belong to the hosts that the gang is bound to.
template <typename Item>
std::vector<Item> OfHosts(const Demand& demand, const std::vector<Node>& nodes,
                          const std::vector<Item>& items) {
  std::vector<Item> kept;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (std::ranges::count(demand.hosts, nodes[i].host()) > 0) kept.push_back(items[i]);
  }
  return kept;
}

// A gang that is bound to some hosts is placed as if the run had no others.
std::optional<Placement> Place(const Demand& demand, const std::vector<Node>& nodes,
                               const std::vector<bool>& open) {
  const auto place = ReservesGpus(demand.gpus) ? PlaceOnGpus : PlaceOnSlots;
  if (demand.hosts.empty()) return place(demand, nodes, open);
  return place(demand, OfHosts(demand, nodes, nodes), OfHosts(demand, nodes, open));
}

// Where the gang would go if nothing ran, the least busy nodes preferred.
std::optional<Placement> PlaceWhenDrained(const Demand& demand, std::vector<Node> nodes) {
  std::ranges::sort(
      nodes, {}, [](const Node& node) { return std::pair(node.Load(), node.agents().front().id); });
  for (Node& node : nodes) node = node.Drained();
  return Place(demand, nodes, std::vector<bool>(nodes.size(), true));
}

// Whether a gang with one need can keep a gang with the other waiting.
bool Compete(const pb::GpuNeed& one, const pb::GpuNeed& other) {
  return ReservesGpus(one) == ReservesGpus(other) || one.kind() == pb::GpuNeed::UNMANAGED ||
         other.kind() == pb::GpuNeed::UNMANAGED;
}

}  // namespace

Scheduler::Scheduler(std::vector<AgentOffer> agents, int least_slots) {
  const auto count = static_cast<int>(agents.size());
  const int slots = std::max(least_slots, count);
  std::map<std::string, size_t> node_of_host;
  for (int id = 0; id < count; ++id) {
    const auto [host, is_new] = node_of_host.emplace(agents[id].host, nodes_.size());
    if (is_new) nodes_.emplace_back(agents[id].host);
    const int share = (slots / count) + (id < slots % count ? 1 : 0);
    nodes_[host->second].AddAgent(id, std::move(agents[id].gpus), share);
  }
}

std::optional<std::string> Scheduler::WhyNeverFits(const Demand& demand) const {
  if (demand.ranks < 1) return "has no ranks";
  const bool bound = !demand.hosts.empty();
  std::optional<std::string> why;
  if (ReservesGpus(demand.gpus)) {
    why = WhyGpusNeverFit(demand, bound ? OfHosts(demand, nodes_, nodes_) : nodes_);
  } else if (!PlaceWhenDrained(demand, nodes_)) {
    why = "needs an agent; this run has none left";
  }
  if (why && bound) *why += " on the nodes that meet its requirements";
  return why;
}

void Scheduler::Submit(int ticket, Demand demand) {
  if (const auto why = WhyNeverFits(demand)) throw std::invalid_argument("a gang " + *why);
  const auto ahead = std::find_if(waiting_.rbegin(), waiting_.rend(), [&](const Waiting& gang) {
    return !gang.claim.empty() || gang.demand.expected_duration_s >= demand.expected_duration_s;
  });
  waiting_.insert(ahead.base(), Waiting{.ticket = ticket, .demand = std::move(demand)});
}

void Scheduler::SubmitFirst(int ticket, Demand demand) {
  if (const auto why = WhyNeverFits(demand)) throw std::invalid_argument("a gang " + *why);
  if (!waiting_.empty()) waiting_.front().claim.clear();
  waiting_.push_front(Waiting{.ticket = ticket, .demand = std::move(demand)});
}

std::vector<Grant> Scheduler::TakeGrants() {
  std::vector<Grant> grants;
  using Shape = std::tuple<int, int, int, std::vector<std::string>>;
  std::set<Shape> too_big;  // Spares a long queue of like gangs the search.
  for (auto gang = waiting_.begin(); gang != waiting_.end();) {
    const Demand& demand = gang->demand;
    const Shape shape(demand.ranks, demand.gpus.kind(), demand.gpus.count(), demand.hosts);
    std::optional<Placement> placement;
    if (!too_big.contains(shape)) placement = Place(demand, nodes_, NodesOpenTo(*gang));
    if (placement) {
      grants.push_back(Start(*gang, std::move(*placement)));
      gang = waiting_.erase(gang);
      continue;
    }
    if (gang == waiting_.begin() && gang->claim.empty()) {
      gang->claim = PlaceWhenDrained(demand, nodes_).value_or(Placement{});
    }
    too_big.insert(shape);
    ++gang;
  }
  return grants;
}

void Scheduler::Release(int ticket) {
  if (const auto gang = running_.extract(ticket)) {
    for (Node& node : nodes_) node.Vacate(gang.mapped().placement, gang.mapped().gpus);
  } else {
    waiting_.remove_if([&](const Waiting& waiting) { return waiting.ticket == ticket; });
  }
}

std::vector<int> Scheduler::RemoveAgent(int agent) {
  for (Node& node : nodes_) node.RemoveAgent(agent);
  return TakeStranded();
}

std::vector<int> Scheduler::RemoveGpu(const std::string& host, const std::string& name) {
  for (Node& node : nodes_) {
    if (node.host() == host) node.RemoveGpu(name);
  }
  return TakeStranded();
}

std::vector<int> Scheduler::TakeStranded() {
  std::vector<int> stranded;
  waiting_.remove_if([&](const Waiting& gang) {
    if (!WhyNeverFits(gang.demand)) return false;
    stranded.push_back(gang.ticket);
    return true;
  });
  if (!waiting_.empty()) waiting_.front().claim.clear();
  return stranded;
}

std::vector<bool> Scheduler::NodesOpenTo(const Waiting& gang) const {
  const Waiting& first = waiting_.front();
  const bool yields = &gang != &first && Compete(gang.demand.gpus, first.demand.gpus);
  std::vector<bool> open;
  open.reserve(nodes_.size());
  for (const Node& node : nodes_) {
    const bool claimed = yields && node.Hosts(first.claim);
    open.push_back(!claimed && node.Admits(gang.demand.gpus));
  }
  return open;
}

Grant Scheduler::Start(const Waiting& gang, Placement placement) {
  for (Node& node : nodes_) node.Occupy(placement, gang.demand.gpus);
  running_[gang.ticket] = {.gpus = gang.demand.gpus, .placement = placement};
  return {.ticket = gang.ticket, .placement = std::move(placement)};
}

}  // namespace rankwatch
