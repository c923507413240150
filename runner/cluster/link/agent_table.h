#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "proto/control.pb.h"
#include "runner/cluster/link/node_clocks.h"
#include "runner/os/clock.h"

namespace rankwatch {

using SendOrder = std::function<void(int agent, const pb::Order&)>;

// The coordinator's view of the agents: who they are, whether they live, and their clocks.
//
// The run's clock is the coordinator's monotonic clock, set to the time of day once.
class AgentTable {
 public:
  AgentTable(int size, SendOrder send, Nanos not_before);

  Nanos Now() const { return MonotonicNow() + own_offset_; }

  // Takes every notice: any shows that its agent lives.
  void Hear(int agent, const pb::Notice& notice);

  // Pings, and returns the agents that have just been given up for their silence.
  std::vector<pb::AgentLost> Tick();

  // For when the launcher is ending the job: gives agents up sooner from now on, and returns those
  // that have missed a ping already. They are not lost yet.
  std::vector<pb::AgentLost> LosePatience();

  // Whether every agent has said hello and had its clock set, or is lost.
  bool Ready() const;

  // Whether every agent has answered since the first call, or is lost.
  bool CallRoll();

  const pb::Hello& Hello(int agent) const { return agents_[agent].hello; }
  bool IsLost(int agent) const { return agents_[agent].lost; }
  bool AnyLost() const;
  int Size() const { return static_cast<int>(agents_.size()); }

 private:
  struct Member {
    pb::Hello hello;
    int pongs = 0;
    Nanos last_heard = 0;
    Nanos last_alive = 0;  // When it sent that, as far as is known. It may have died since.
    Nanos excused = 0;     // The part of its silence in which nobody asked.
    Nanos last_pinged = 0;
    Nanos last_answered = 0;  // When the ping was sent.
    bool lost = false;
  };

  void Ping(int agent);
  void HearPong(int agent, const pb::Pong& pong);
  void ForgiveOwnAbsence();
  pb::AgentLost SilenceOf(int agent) const;

  SendOrder send_;
  Nanos own_offset_;
  NodeClocks clocks_;
  std::vector<Member> agents_;
  bool patient_ = true;
  Nanos last_tick_;
  std::optional<Nanos> roll_called_;
};

}  // namespace rankwatch
