#include "runner/cluster/jobs/gang.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "runner/cluster/jobs/wireup.h"
#include "runner/verdict/incidents/incident.h"

namespace rankwatch {
namespace {

constexpr Nanos kWiringPatience = 120 * kSecond;
constexpr Nanos kGrace = 400 * kMillisecond;  // For peers to show what a death does to them.
constexpr Nanos kLookPatience = 120 * kSecond;

}  // namespace

Gang::Gang(int id, pb::WorkerSpec spec, Placement placement, const GangRecord& record,
           Surroundings surroundings)
    : id_(id),
      spec_(std::move(spec)),
      placement_(std::move(placement)),
      record_(record),
      around_(std::move(surroundings)),
      deadline_(MonotonicNow() + kWiringPatience),
      next_plumbing_(Ranks() + 1) {
  if (spec_.entry().wireup() == pb::Wireup::mpi) {
    Start(next_plumbing_++, placement_[0].agent, WorldSpec(spec_, placement_, around_.agent_table));
  } else if (spec_.entry().wireup() == pb::Wireup::env) {
    pb::Order order;
    order.set_gang(id_);
    order.set_find_port(true);
    around_.send(placement_[0].agent, order);
  } else {
    StartRanks(0);
  }
}

void Gang::Hear(const pb::Notice& notice) {
  if (notice.has_event() && living_.contains(notice.worker()))
    HearEvent(notice.worker(), notice.event());
  if (state_ != State::kWiring) return;
  if (notice.has_port()) StartRanks(notice.port());
  if (notice.has_daemon_wanted()) StartDaemon(notice.daemon_wanted());
  if (notice.has_world_rank()) {
    identities_[notice.world_rank().rank()] = notice.world_rank();
    if (std::ssize(identities_) == Ranks()) StartRanks(0);
  }
}

void Gang::Tick() {
  if (!held_.empty() && state_ < State::kEnding) return;
  const bool overdue = MonotonicNow() >= deadline_;
  const bool ranks_live = !living_.empty() && living_.begin()->first <= Ranks();
  if (state_ == State::kWiring && overdue)
    FailWiring("the gang's ranks were not wired up in time", "");
  if (state_ == State::kRunning && Ranks() > 1) CheckForStuckPeers();
  if (state_ == State::kGrace && overdue) TakeLastLook();
  if (state_ == State::kLooking && (overdue || awaited_looks_.empty())) TearDown();
  if (state_ != State::kWiring && state_ < State::kEnding && !ranks_live) TearDown();
  if (state_ == State::kEnding && living_.empty() &&
      (cut_short_ || MonotonicNow() >= not_before_)) {
    state_ = State::kEnded;
    pb::Event event;
    event.mutable_gang_ended()->set_cut_short(cut_short_);
    Record(event);
  }
}

void Gang::CutShort() {
  cut_short_ = true;
  if (state_ < State::kEnding) TearDown();
}

void Gang::Halt() {
  if (state_ <= State::kRunning) CutShort();
}

void Gang::LoseAgent(int agent) {
  const size_t lost =
      std::erase_if(living_, [&](const auto& worker) { return worker.second == agent; });
  const bool was_to_come =
      state_ == State::kWiring && std::ranges::count(placement_, agent, &RankPlacement::agent) > 0;
  if (lost > 0 || was_to_come) CutShort();
}

void Gang::Start(int worker, int agent, const pb::WorkerSpec& spec) {
  living_[worker] = agent;
  pb::Order order;
  *order.mutable_start() = spec;
  Order(worker, std::move(order));
}

void Gang::StartRanks(int port) {
  state_ = State::kRunning;
  for (int rank = 0; rank < Ranks(); ++rank) {
    pb::WorkerSpec spec = RankSpec(spec_, placement_, rank, around_.agent_table, port);
    if (identities_.contains(rank)) *spec.mutable_wireup_env() = identities_.at(rank).env();
    Start(rank + 1, placement_[rank].agent, spec);
  }
}

void Gang::StartDaemon(const pb::DaemonWanted& wanted) {
  const std::optional<int> agent = AgentOnHost(wanted.host(), placement_, around_.agent_table);
  if (!agent) return FailWiring("mpirun asked for an unknown host, " + wanted.host(), "");
  Start(next_plumbing_++, *agent, DaemonSpec(spec_, wanted.shell_command()));
}

void Gang::Order(int worker, pb::Order order) const {
  order.set_gang(id_);
  order.set_worker(worker);
  around_.send(living_.at(worker), order);
}

void Gang::Record(pb::Event event) const {
  event.set_gang(id_);
  around_.record(std::move(event));
}

void Gang::HearEvent(int worker, const pb::Event& event) {
  if (event.look().reason() == pb::Look::STUCK_CHECK) return HearStuckCheck(worker, event.look());
  pb::Event stamped = event;
  stamped.set_worker(worker);
  Record(std::move(stamped));

  if (event.has_look() && event.look().reason() == pb::Look::BEFORE_TEARDOWN)
    awaited_looks_.erase(worker);
  if (event.has_time_limit_passed() && state_ <= State::kGrace) TakeLastLook();
  if (event.has_ending() && EndsWorker(event.ending())) {
    // It may be the first sign that the whole job is being ended.
    if (IsFromOutside(event.ending())) not_before_ = MonotonicNow() + kSecond;
    if (Ranks() > 1) GiveGrace();
  }
  if (event.test_failed().tests_size() == 1 || event.test_finished().tests_size() == 1)
    stuck_check_.NoteLeft(worker, event.has_test_failed());
  if (event.has_process_held()) HearHold(worker, event.process_held());
  if (event.has_at_gate()) at_gate_.insert(worker);
  if (event.has_worker_ended()) HearEnd(worker, event.worker_ended());
  if (event.has_at_gate() || event.has_worker_ended() || event.has_session_finished())
    OpenGateIfAllAreThere();
}

void Gang::HearHold(int worker, const pb::ProcessHeld& hold) {
  const std::pair process(worker, hold.ending().process().pid());
  if (hold.over()) {
    held_.erase(process);
  } else {
    held_.insert(process);
  }
}

void Gang::HearEnd(int worker, const pb::WorkerEnded& end) {
  std::erase_if(held_, [&](const auto& process) { return process.first == worker; });
  living_.erase(worker);
  stuck_check_.NoteEnded(worker);
  awaited_looks_.erase(worker);
  if (worker > Ranks()) {
    if (state_ == State::kWiring) {
      FailWiring((end.has_error() ? end.error() : "mpirun could not make a world for the gang") +
                     "; `wireup: mpi` needs the mpirun of Open MPI 4.1 or 5 on the entry's PATH",
                 end.last_output());
    }
    return;
  }
  const bool left_early =
      spec_.entry().framework() != pb::Framework::command && !record_.Worker(worker).session_status;
  if (end.has_error() || left_early) GiveGrace();
}

void Gang::FailWiring(const std::string& why, const std::string& output) {
  pb::Event event;
  event.set_worker(1);
  event.mutable_worker_ended()->set_error("wireup: " + why);
  event.mutable_worker_ended()->set_last_output(output);
  Record(event);
  TearDown();
}

void Gang::OpenGateIfAllAreThere() {
  if (state_ != State::kRunning || at_gate_.empty()) return;
  for (const auto& [worker, agent] : living_) {
    if (worker <= Ranks() && !at_gate_.contains(worker) && !record_.Worker(worker).session_status)
      return;
  }
  pb::Order order;
  order.set_open_gate(true);
  for (const int worker : std::exchange(at_gate_, {})) {
    if (living_.contains(worker)) Order(worker, order);
  }
  stuck_check_.NoteNextTest();
}

void Gang::CheckForStuckPeers() {
  pb::Order order;
  order.set_look(pb::Look::STUCK_CHECK);
  for (const int worker : stuck_check_.Due(living_, record_)) Order(worker, order);
}

void Gang::HearStuckCheck(int worker, const pb::Look& look) {
  if (state_ != State::kRunning || !stuck_check_.Hear(worker, look, !held_.empty())) return;
  pb::Event event;
  event.mutable_peers_stuck();
  Record(event);
  TakeLastLook();
}

void Gang::GiveGrace() {
  if (state_ != State::kRunning) return;
  state_ = State::kGrace;
  deadline_ = MonotonicNow() + kGrace;
}

void Gang::TakeLastLook() {
  spdlog::info("gang {}: taking every stack", id_);
  state_ = State::kLooking;
  deadline_ = MonotonicNow() + kLookPatience;
  pb::Order order;
  order.set_look(pb::Look::BEFORE_TEARDOWN);
  for (const auto& [worker, agent] : living_) {
    awaited_looks_.insert(worker);
    Order(worker, order);
  }
}

void Gang::TearDown() {
  state_ = State::kEnding;
  pb::Order order;
  order.set_tear_down(true);
  for (const auto& [worker, agent] : living_) Order(worker, order);
}

}  // namespace rankwatch
