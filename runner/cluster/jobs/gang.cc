#include "runner/cluster/jobs/gang.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "runner/cluster/jobs/wireup.h"
#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

Gang::Actions Gang::Begin(Nanos now) {
  now_ = now;
  deadline_ = now + kWiringPatience;
  if (spec_.entry().wireup() == pb::Wireup::mpi) {
    actions_.log.emplace_back("starting mpirun, to make a world");
    Start(next_plumbing_++, site_.ranks[0].agent, WorldSpec(spec_, site_));
  } else if (spec_.entry().wireup() == pb::Wireup::env) {
    pb::Order& order = actions_.orders.emplace_back(site_.ranks[0].agent, pb::Order()).second;
    order.set_gang(id_);
    order.set_find_port(true);
  } else {
    StartRanks(0);
  }
  return TakeActions();
}

Gang::Actions Gang::OnNotice(const pb::Notice& notice, Nanos now) {
  now_ = now;
  if (notice.has_event() && living_.contains(notice.worker()))
    HearEvent(notice.worker(), notice.event());
  if (state_ == State::kWiring) HearWiring(notice);
  return TakeActions();
}

Gang::Actions Gang::OnTick(Nanos now) {
  now_ = now;
  if (!held_.empty() && state_ < State::kEnding) return {};
  const bool ranks_live = !living_.empty() && living_.begin()->second.is_rank;
  if (state_ == State::kWiring && now >= deadline_)
    FailWiring("the gang's ranks were not wired up in time", "");
  if (state_ == State::kRunning && Ranks() > 1) {
    pb::Order order;
    order.set_look(pb::Look::STUCK_CHECK);
    for (const int worker : stuck_check_.Due(living_, now)) Order(worker, order);
  }
  if (state_ == State::kGrace && now >= deadline_) TakeLastLook();
  if (state_ == State::kLooking && (now >= deadline_ || awaited_looks_.empty())) {
    for (const int worker : awaited_looks_)
      actions_.log.push_back(fmt::format("worker {} has not sent its stacks in time", worker));
    TearDown();
  }
  if (state_ != State::kWiring && !ranks_live) Stop(StopReason::kRanksEnded);
  if (give_up_at_ && now >= *give_up_at_) GiveUpWitnesses();
  if (state_ == State::kEnding && living_.empty() && (cut_short_ || now >= not_before_)) {
    state_ = State::kEnded;
    actions_.log.emplace_back("ended");
    pb::Event event;
    event.mutable_gang_ended()->set_cut_short(cut_short_);
    Record(std::move(event));
  }
  return TakeActions();
}

Gang::Actions Gang::OnAgentLost(int agent) {
  const size_t lost =
      std::erase_if(living_, [&](const auto& worker) { return worker.second.agent == agent; });
  const bool was_to_come = state_ == State::kWiring &&
                           std::ranges::count(site_.ranks, agent, &GangSite::Rank::agent) > 0;
  return lost > 0 || was_to_come ? CutShort() : Actions();
}

Gang::Actions Gang::CutShort() {
  cut_short_ = true;
  Stop(StopReason::kCutShort);
  return TakeActions();
}

Gang::Actions Gang::Interrupt(Nanos patience) {
  give_up_at_ = now_ + patience;
  if (state_ == State::kWiring || !held_.empty()) return CutShort();
  cut_short_ = true;
  look_patience_ = patience / 2;
  if (state_ == State::kLooking) deadline_ = std::min(deadline_, now_ + look_patience_);
  Stop(StopReason::kInterrupted);
  return TakeActions();
}

Gang::Actions Gang::Halt() { return state_ <= State::kRunning ? CutShort() : Actions(); }

void Gang::HearWiring(const pb::Notice& notice) {
  if (notice.has_port()) StartRanks(notice.port());
  if (notice.has_world_rank()) {
    identities_[notice.world_rank().rank()] = notice.world_rank();
    if (std::ssize(identities_) == Ranks()) StartRanks(0);
  }
  if (!notice.has_daemon_wanted()) return;
  const pb::DaemonWanted& wanted = notice.daemon_wanted();
  const std::optional<int> agent = AgentOnHost(wanted.host(), site_);
  if (!agent) return FailWiring("mpirun asked for an unknown host, " + wanted.host(), "");
  Start(next_plumbing_++, *agent, DaemonSpec(spec_, wanted.shell_command()));
}

void Gang::Start(int worker, int agent, pb::WorkerSpec spec) {
  living_[worker] = {.agent = agent, .is_rank = worker <= Ranks()};
  pb::Order order;
  *order.mutable_start() = std::move(spec);
  Order(worker, std::move(order));
}

void Gang::StartRanks(int port) {
  state_ = State::kRunning;
  for (int rank = 0; rank < Ranks(); ++rank) {
    pb::WorkerSpec spec = RankSpec(spec_, site_, rank, port);
    if (identities_.contains(rank)) *spec.mutable_wireup_env() = identities_.at(rank).env();
    Start(rank + 1, site_.ranks[rank].agent, std::move(spec));
  }
  // There may be very many, and only the last matters from here on.
  auto& tests = *spec_.mutable_known_tests();
  if (tests.size() > 1) tests.DeleteSubrange(0, tests.size() - 1);
}

void Gang::FailWiring(const std::string& why, const std::string& output) {
  pb::Event event;
  event.set_worker(1);
  event.mutable_worker_ended()->set_error("wireup: " + why);
  event.mutable_worker_ended()->set_last_output(output);
  Record(std::move(event));
  Stop(StopReason::kWiringFailed);
}

void Gang::HearEvent(int worker, const pb::Event& event) {
  if (event.look().reason() == pb::Look::STUCK_CHECK) return HearStuckCheck(worker, event.look());
  // A framework that cannot wait has gone on with its broken context. The next gang runs those
  // tests.
  if (reason_ == StopReason::kContextBroken &&
      (event.has_test_started() || event.has_test_failed() || event.has_test_finished() ||
       event.has_session_finished()))
    return;
  Record(event);
  actions_.events.back().set_worker(worker);
  living_.at(worker).Note(event);
  const std::optional<StopReason> reason = ShouldStop(spec_, Ranks(), living_.at(worker), event);

  if (event.has_look() && event.look().reason() == pb::Look::BEFORE_TEARDOWN)
    awaited_looks_.erase(worker);
  // It may be the first sign that the whole job is being ended.
  if (event.has_ending() && IsFromOutside(event.ending()) && EndsWorker(event.ending()))
    not_before_ = now_ + kSecond;
  if (event.test_failed().tests_size() == 1 || event.test_finished().tests_size() == 1)
    stuck_check_.NoteLeft(worker, event.has_test_failed(), now_);
  if (event.has_process_held()) HearHold(worker, event.process_held());
  if (event.has_at_gate()) at_gate_.insert(worker);
  if (event.has_worker_ended()) HearEnd(worker, event.worker_ended());
  if (reason) Stop(*reason);
  if (event.has_standstill() || event.has_worker_ended()) EndIfAllAreStalled();
  if (event.has_at_gate() || event.has_worker_ended() || event.has_session_finished() ||
      event.has_stood_aside() || event.has_test_finished())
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
  if (state_ != State::kWiring) return;
  FailWiring((end.has_error() ? end.error() : "mpirun could not make a world for the gang") +
                 "; `wireup: mpi` needs the mpirun of Open MPI 4.1 or 5 on the entry's PATH",
             end.last_output());
}

void Gang::HearStuckCheck(int worker, const pb::Look& look) {
  if (state_ != State::kRunning || !stuck_check_.Hear(worker, look, !held_.empty())) return;
  pb::Event event;
  event.mutable_peers_stuck();
  Record(std::move(event));
  Stop(StopReason::kPeersStuck);
}

void Gang::OpenGateIfAllAreThere() {
  if (state_ != State::kRunning || at_gate_.empty()) return;
  for (const auto& [number, worker] : living_) {
    if (worker.is_rank && !at_gate_.contains(number) && !worker.session_finished) return;
  }
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(living_ | std::views::values, holds);
  };
  if (any(&LivingWorker::has_broken_context)) {
    // The other workers of pytest-xdist are not ended in the middle of a test.
    const auto is_busy = [](const LivingWorker& one) {
      return one.delegates && !one.running.empty();
    };
    if (!any(is_busy)) Stop(StopReason::kContextBroken);
    return;
  }
  pb::Order order;
  order.set_open_gate(true);
  for (const int worker : std::exchange(at_gate_, {})) {
    if (living_.contains(worker)) Order(worker, order);
  }
  stuck_check_.NoteNextTest();
}

// A rank that waits for a peer at work is not stuck.
void Gang::EndIfAllAreStalled() {
  const double limit_s = spec_.entry().stall_timeout_s();
  const auto is_stalled = [&](const auto& worker) { return worker.second.quiet_s >= limit_s; };
  if (state_ != State::kRunning || limit_s == 0 || !held_.empty() ||
      !std::ranges::all_of(living_, is_stalled))
    return;
  const auto in_test = std::ranges::find_if(living_, [&](const auto& worker) {
    return worker.second.is_rank &&
           (!at_gate_.contains(worker.first) || !worker.second.running.empty());
  });
  if (in_test == living_.end()) return;
  pb::Order order;
  order.set_end_if_stalled(true);
  Order(in_test->first, std::move(order));
}

// A reason never takes the gang back to an earlier state.
void Gang::Stop(StopReason reason) {
  using Step = StopPolicy::Start;
  const StopPolicy policy = PolicyOf(reason);
  if (state_ >= State::kEnding || (policy.start == Step::kLook && state_ == State::kLooking) ||
      (policy.start == Step::kGrace && state_ != State::kRunning)) {
    return;
  }
  if (!reason_) reason_ = reason;
  actions_.log.push_back(fmt::format("stopping, since {}", policy.phrase));
  if (policy.start == Step::kLook) return TakeLastLook();
  if (policy.start == Step::kTearDown) return TearDown();
  state_ = State::kGrace;
  deadline_ = now_ + kGrace;
}

void Gang::TakeLastLook() {
  actions_.log.emplace_back("taking every stack");
  state_ = State::kLooking;
  deadline_ = now_ + look_patience_;
  pb::Order order;
  if (cut_short_) order.set_patience_s(ToSeconds(look_patience_) * 0.8);
  order.set_look(pb::Look::BEFORE_TEARDOWN);
  for (const auto& [number, worker] : living_) {
    awaited_looks_.insert(number);
    Order(number, order);
  }
}

void Gang::TearDown() {
  if (!living_.empty()) actions_.log.push_back(fmt::format("workers to end: {}", living_.size()));
  state_ = State::kEnding;
  pb::Order order;
  order.set_tear_down(true);
  for (const auto& [number, worker] : living_) Order(number, order);
}

void Gang::GiveUpWitnesses() {
  give_up_at_.reset();
  pb::Order order;
  order.set_give_up(fmt::format("had not ended {} s after the run was interrupted",
                                kInterruptPatience / kSecond));
  for (const auto& [number, worker] : living_) Order(number, order);
}

void Gang::Order(int worker, pb::Order order) {
  order.set_gang(id_);
  order.set_worker(worker);
  actions_.orders.emplace_back(living_.at(worker).agent, std::move(order));
}

void Gang::Record(pb::Event event) {
  event.set_gang(id_);
  actions_.events.push_back(std::move(event));
}

}  // namespace rankwatch
