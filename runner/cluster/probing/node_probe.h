#pragma once

#include <optional>
#include <set>
#include <string>

#include "proto/node.pb.h"
#include "runner/cluster/link/agent_table.h"

namespace rankwatch {

// One request on one node. A probe that kills its child or hangs leaves its own facts undetermined,
// with the witness's account, and a new child carries on. Each child settles a fact or more.
class NodeProbe {
 public:
  struct Place {
    std::string host;
    int agent = 0;
    int gang = 0;  // Its own. Each child is a worker of it.
  };

  NodeProbe(pb::ProbeRequest request, Place place, pb::Tier::Value tier, SendOrder send);

  void Start();
  void Hear(const pb::Notice& notice);
  void Tick();

  // Leaves all that is not known yet undetermined.
  void GiveUp(const std::string& why);

  const Place& Where() const { return place_; }
  bool Started() const { return worker_ > 0; }
  bool Done() const { return done_; }
  bool MakesCudaContext() const;

  // In their order. Whole once it is done.
  pb::NodeFacts Facts() const;

 private:
  enum class State { kProbing, kLooking, kEnding };

  // What is known of the current child.
  struct Child {
    State state = State::kProbing;
    Nanos patience = 0;
    Nanos deadline = 0;
    std::set<std::string> probing;
    bool answered = false;
    std::string partial_line;
    std::string last_line;  // That was no report.
    std::string fate;       // "crashed with …", "hung …".
  };

  void Order(pb::Order order) const;
  void Enter(State state, Nanos patience);
  void HearOutput(std::string_view bytes);
  void HearReport(const pb::NodeFacts& report);
  void HearEnd(const pb::WorkerEnded& end);
  void Settle(const pb::Fact& fact);

  pb::ProbeRequest request_;
  Place place_;
  pb::Tier::Value tier_;
  SendOrder send_;
  pb::NodeFacts known_;
  int worker_ = 0;
  Child child_;
  bool done_ = false;
};

}  // namespace rankwatch
