#include "runner/schedule/node.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace rankwatch {

void Node::AddAgent(int id, std::vector<std::string> gpus, int slots) {
  agents_.push_back({.id = id, .gpus = std::move(gpus), .slots = slots});
  PoolGpus();
}

void Node::RemoveAgent(int id) {
  const auto agent = std::ranges::find(agents_, id, &Agent::id);
  if (agent == agents_.end()) return;
  agent->gpus.clear();
  agent->slots = 0;
  PoolGpus();
}

void Node::RemoveGpu(const std::string& name) {
  for (Agent& agent : agents_) std::erase(agent.gpus, name);
  PoolGpus();
}

void Node::Occupy(const Placement& placement, const pb::GpuNeed& need) {
  Count(placement, need, 1);
}

void Node::Vacate(const Placement& placement, const pb::GpuNeed& need) {
  Count(placement, need, -1);
}

Node Node::Drained() const {
  Node drained = *this;
  for (Agent& agent : drained.agents_) agent.slot_ranks = agent.gpu_ranks = 0;
  drained.taken_gpus_.clear();
  drained.unmanaged_ranks_ = 0;
  return drained;
}

bool Node::Admits(const pb::GpuNeed& need) const {
  if (ReservesGpus(need)) return unmanaged_ranks_ == 0;
  return need.kind() == pb::GpuNeed::HIDDEN || taken_gpus_.empty();
}

bool Node::Hosts(const Placement& placement) const {
  return std::ranges::find_first_of(placement, agents_, {}, &RankPlacement::agent, &Agent::id) !=
         placement.end();
}

std::vector<std::string> Node::FreeGpus() const {
  std::vector<std::string> free;
  std::ranges::copy_if(gpus_, std::back_inserter(free),
                       [&](const std::string& gpu) { return !taken_gpus_.contains(gpu); });
  return free;
}

int Node::Load() const {
  auto load = static_cast<int>(taken_gpus_.size());
  for (const Agent& agent : agents_) load += agent.slot_ranks;
  return load;
}

void Node::Count(const Placement& placement, const pb::GpuNeed& need, int step) {
  for (const RankPlacement& rank : placement) {
    const auto agent = std::ranges::find(agents_, rank.agent, &Agent::id);
    if (agent == agents_.end()) continue;
    (ReservesGpus(need) ? agent->gpu_ranks : agent->slot_ranks) += step;
    if (need.kind() == pb::GpuNeed::UNMANAGED) unmanaged_ranks_ += step;
    for (const std::string& gpu : rank.gpus) {
      if (step > 0) {
        taken_gpus_.insert(gpu);
      } else {
        taken_gpus_.erase(gpu);
      }
    }
  }
}

void Node::PoolGpus() {
  gpus_.clear();
  for (const Agent& agent : agents_) {
    for (const std::string& gpu : agent.gpus) {
      if (std::ranges::find(gpus_, gpu) == gpus_.end()) gpus_.push_back(gpu);
    }
  }
}

}  // namespace rankwatch
