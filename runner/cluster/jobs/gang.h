#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "proto/control.pb.h"
#include "runner/cluster/jobs/gang_site.h"
#include "runner/cluster/jobs/living_worker.h"
#include "runner/cluster/jobs/stop_reason.h"
#include "runner/cluster/jobs/stuck_check.h"

namespace rankwatch {

// Steers one launch of an entry: wires its ranks up, keeps them in step, and after a death, a time
// limit or a rank that leaves its peers stuck, takes every stack and ends them all.
//
// It is a state machine with no clock and no I/O: each call is told the time, and returns what its
// caller is to do.
class Gang {
 public:
  // In the order in which they are passed through. Any but the last two may be left out.
  enum class State { kWiring, kRunning, kGrace, kLooking, kEnding, kEnded };

  // The events are to be recorded before the orders are sent.
  struct Actions {
    std::vector<pb::Event> events;
    std::vector<std::pair<int, pb::Order>> orders;  // Each with its agent.
    std::vector<std::string> log;
  };

  static constexpr Nanos kWiringPatience = 120 * kSecond;
  static constexpr Nanos kGrace = 400 * kMillisecond;
  static constexpr Nanos kLookPatience = 120 * kSecond;
  static constexpr Nanos kInterruptPatience = 5 * kSecond;

  Gang(int id, pb::WorkerSpec spec, GangSite site)
      : id_(id), spec_(std::move(spec)), site_(std::move(site)) {}

  // Call this first.
  [[nodiscard]] Actions Begin(Nanos now);
  [[nodiscard]] Actions OnNotice(const pb::Notice& notice, Nanos now);
  [[nodiscard]] Actions OnTick(Nanos now);
  [[nodiscard]] Actions OnAgentLost(int agent);

  // Ends it without a verdict on what is running.
  [[nodiscard]] Actions CutShort();
  // The same for a signal to rankwatch or its deadline. The stacks get a part of `patience`, and
  // after all of it a witness is given up.
  [[nodiscard]] Actions Interrupt(Nanos patience = kInterruptPatience);
  // The same, unless its stacks are being taken for a failure of its own.
  [[nodiscard]] Actions Halt();

  // GangEnded is among the events of the call that reaches kEnded.
  State CurrentState() const { return state_; }
  // The first reason that it had to stop.
  std::optional<StopReason> Reason() const { return reason_; }

 private:
  int Ranks() const { return static_cast<int>(site_.ranks.size()); }
  Actions TakeActions() { return std::exchange(actions_, {}); }

  void HearWiring(const pb::Notice& notice);
  void Start(int worker, int agent, pb::WorkerSpec spec);
  void StartRanks(int port);
  void FailWiring(const std::string& why, const std::string& output);

  void HearEvent(int worker, const pb::Event& event);
  void HearHold(int worker, const pb::ProcessHeld& hold);
  void HearEnd(int worker, const pb::WorkerEnded& end);
  void HearStuckCheck(int worker, const pb::Look& look);
  void OpenGateIfAllAreThere();
  void EndIfAllAreStalled();

  void Stop(StopReason reason);
  void TakeLastLook();
  void TearDown();
  void GiveUpWitnesses();

  void Order(int worker, pb::Order order);
  void Record(pb::Event event);

  int id_;
  pb::WorkerSpec spec_;
  GangSite site_;
  Actions actions_;  // Of the current call.
  Nanos now_ = 0;    // As of the last call that told.
  State state_ = State::kWiring;
  Nanos deadline_ = 0;    // Of the state.
  Nanos not_before_ = 0;  // The earliest end.
  std::optional<Nanos> give_up_at_;
  Nanos look_patience_ = kLookPatience;
  std::optional<StopReason> reason_;
  bool cut_short_ = false;
  LivingWorkers living_;
  int next_plumbing_ = Ranks() + 1;
  std::map<int, pb::WorldRank> identities_;
  std::set<int> at_gate_;
  // For a debugger, by worker and pid. Nothing is ended meanwhile.
  std::set<std::pair<int, int>> held_;
  std::set<int> awaited_looks_;
  StuckCheck stuck_check_;
};

}  // namespace rankwatch
