#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "proto/control.pb.h"
#include "runner/os/clock.h"

namespace rankwatch {

using SendOrder = std::function<void(int agent, const pb::Order&)>;

// The coordinator's view of the agents: who they are, whether they live, and their clocks.
//
// The run's clock is the coordinator's monotonic clock, set to the time of day once. An agent's
// offset from it comes from the ping with the shortest round trip.
class Roster {
 public:
  Roster(int size, SendOrder send, Nanos not_before);

  Nanos Now() const { return MonotonicNow() + own_offset_; }

  // Takes every notice: any shows that its agent lives.
  void Hear(int agent, const pb::Notice& notice);

  // Pings, and returns the agents that have just been given up for their silence.
  std::vector<pb::AgentLost> Tick();

  // Gives up at once those that have missed a few pings. For when the launcher is ending the job.
  void LosePatience();

  // Whether every agent has said hello and had its clock set, or is lost.
  bool Ready() const;

  const pb::Hello& Hello(int agent) const { return agents_[agent].hello; }
  bool IsLost(int agent) const { return agents_[agent].lost; }
  bool AnyLost() const;
  int Size() const { return static_cast<int>(agents_.size()); }

 private:
  struct Member {
    pb::Hello hello;
    int pongs = 0;
    Nanos best_round_trip = INT64_MAX;
    Nanos last_heard = 0;
    Nanos last_pinged = 0;
    bool lost = false;
  };

  void Ping(int agent);

  SendOrder send_;
  Nanos own_offset_;
  std::vector<Member> agents_;
  Nanos patience_;
  Nanos last_tick_;
};

}  // namespace rankwatch
