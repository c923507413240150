#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runner/schedule/gang.h"
#include "runner/schedule/node.h"

namespace rankwatch {

struct Grant {
  int ticket = 0;
  Placement placement;
};

// Decides which gang starts next, and where. It does no I/O and reads no clock.
//
// A gang that reserves GPUs is limited by GPUs alone; any other takes a slot for each rank. One
// that neither reserves nor hides GPUs may use them unannounced, so it never shares a node with one
// that reserves some.
//
// Gangs queue longest first, and otherwise as submitted. The first that has to wait keeps its place
// from then on and claims nodes that will hold it. Gangs behind it may start, but not on those
// nodes if they would be in its way, so it starts at the latest when the nodes have drained.
class Scheduler {
 public:
  // An agent's id is its index. There is a slot for each agent, and more, dealt in turn, up to
  // `least_slots`.
  Scheduler(std::vector<AgentOffer> agents, int least_slots);

  // For the user: "needs 8 GPUs; this run has 2". Empty when the gang fits once others have ended.
  [[nodiscard]] std::optional<std::string> WhyNeverFits(const Demand& demand) const;

  // Queues a gang under a ticket that neither waits nor runs. Throws std::invalid_argument if it
  // can never fit.
  void Submit(int ticket, Demand demand);

  // The same at the head of the queue, for work that must be through before what follows it starts.
  void SubmitFirst(int ticket, Demand demand);

  // All the gangs that can start now. Each holds its placement until it is released.
  std::vector<Grant> TakeGrants();

  // Frees what the gang holds, or withdraws it if it still waits. Ignores an unknown ticket.
  void Release(int ticket);

  // The agent gets no more work; gangs that run on it still have to be released. Returns the
  // waiting tickets that can now never fit, and forgets them.
  std::vector<int> RemoveAgent(int agent);

  // The same for one GPU of a host.
  std::vector<int> RemoveGpu(const std::string& host, const std::string& name);

  // Whether nothing waits or runs.
  [[nodiscard]] bool Idle() const { return waiting_.empty() && running_.empty(); }

 private:
  struct Waiting {
    int ticket = 0;
    Demand demand;
    Placement claim;  // Where it is sure to fit in the end. Only the first in the queue has one.
  };
  struct Running {
    pb::GpuNeed gpus;
    Placement placement;
  };

  [[nodiscard]] std::vector<bool> NodesOpenTo(const Waiting& gang) const;
  std::vector<int> TakeStranded();
  Grant Start(const Waiting& gang, Placement placement);

  std::vector<Node> nodes_;
  std::list<Waiting> waiting_;
  std::map<int, Running> running_;
};

}  // namespace rankwatch
