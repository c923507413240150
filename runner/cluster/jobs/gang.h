#pragma once

#include <functional>
#include <map>
#include <set>

#include "runner/cluster/jobs/stuck_check.h"
#include "runner/cluster/link/agent_table.h"
#include "runner/schedule/gang.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// Steers one launch of an entry: wires its ranks up, keeps them in step, and after a death, a time
// limit or a rank that leaves its peers stuck, takes every stack and ends them all.
class Gang {
 public:
  struct Surroundings {
    const AgentTable& agent_table;
    SendOrder send;
    std::function<void(pb::Event)> record;
  };

  // `record` is where the verdict keeps this gang's events, GangStarted among them already.
  Gang(int id, pb::WorkerSpec spec, Placement placement, const GangRecord& record,
       Surroundings surroundings);

  void Hear(const pb::Notice& notice);
  void Tick();

  // Ends it without a verdict on what is running.
  void CutShort();
  // The same, unless its stacks are being taken for a failure of its own.
  void Halt();
  void LoseAgent(int agent);

  // Once true, GangEnded has been recorded.
  bool Ended() const { return state_ == State::kEnded; }

 private:
  enum class State { kWiring, kRunning, kGrace, kLooking, kEnding, kEnded };

  int Ranks() const { return static_cast<int>(placement_.size()); }
  void Start(int worker, int agent, const pb::WorkerSpec& spec);
  void StartRanks(int port);
  void StartDaemon(const pb::DaemonWanted& wanted);
  void Order(int worker, pb::Order order) const;
  void Record(pb::Event event) const;
  void HearEvent(int worker, const pb::Event& event);
  void HearHold(int worker, const pb::ProcessHeld& hold);
  void HearEnd(int worker, const pb::WorkerEnded& end);
  void FailWiring(const std::string& why, const std::string& output);
  void OpenGateIfAllAreThere();
  void CheckForStuckPeers();
  void HearStuckCheck(int worker, const pb::Look& look);
  void GiveGrace();
  void TakeLastLook();
  void TearDown();

  int id_;
  pb::WorkerSpec spec_;
  Placement placement_;
  const GangRecord& record_;
  Surroundings around_;
  State state_ = State::kWiring;
  Nanos deadline_ = 0;    // Of the state.
  Nanos not_before_ = 0;  // The earliest end.
  bool cut_short_ = false;
  // The agent of each worker. Ranks are workers 1 and up, plumbing follows.
  std::map<int, int> living_;
  int next_plumbing_;
  std::map<int, pb::WorldRank> identities_;
  std::set<int> at_gate_;
  // For a debugger, by worker and pid. Nothing is ended meanwhile.
  std::set<std::pair<int, int>> held_;
  std::set<int> awaited_looks_;
  StuckCheck stuck_check_;
};

}  // namespace rankwatch
