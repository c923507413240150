#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "runner/schedule/gang.h"

namespace rankwatch {

// The agents of one host, and which of their slots and GPUs are taken.
class Node {
 public:
  struct Agent {
    int id = 0;
    std::vector<std::string> gpus;
    int slots = 0;       // 0 once the agent is removed.
    int slot_ranks = 0;  // Above `slots` while a gang oversubscribes them.
    int gpu_ranks = 0;
  };

  explicit Node(std::string host) : host_(std::move(host)) {}

  void AddAgent(int id, std::vector<std::string> gpus, int slots);

  // Withdraws the agent's slots, and the GPUs that no other agent offers. What its ranks hold stays
  // taken until they are vacated. Like Occupy and Vacate, it ignores other nodes' agents.
  void RemoveAgent(int id);

  // It stays taken, if it is, until it is vacated.
  void RemoveGpu(const std::string& name);

  void Occupy(const Placement& placement, const pb::GpuNeed& need);
  void Vacate(const Placement& placement, const pb::GpuNeed& need);

  // This node as it will be when nothing runs on it.
  [[nodiscard]] Node Drained() const;

  // False when a gang with this need and one that runs here might use the same GPU.
  [[nodiscard]] bool Admits(const pb::GpuNeed& need) const;

  [[nodiscard]] bool Hosts(const Placement& placement) const;
  [[nodiscard]] std::vector<std::string> FreeGpus() const;
  // The number of slots and GPUs that are taken.
  [[nodiscard]] int Load() const;
  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] const std::vector<Agent>& agents() const { return agents_; }
  [[nodiscard]] const std::vector<std::string>& gpus() const { return gpus_; }

 private:
  void Count(const Placement& placement, const pb::GpuNeed& need, int step);
  void PoolGpus();

  std::string host_;
  std::vector<Agent> agents_;
  std::vector<std::string> gpus_;  // The union of the agents' GPUs, in order.
  std::set<std::string> taken_gpus_;
  int unmanaged_ranks_ = 0;
};

}  // namespace rankwatch
