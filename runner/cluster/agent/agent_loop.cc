#include "runner/cluster/agent/agent_loop.h"

#include <poll.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <iostream>
#include <thread>

#include "proto/log_notice.h"
#include "runner/os/host_name.h"
#include "runner/os/log.h"
#include "runner/report/text/printable.h"
#include "runner/spawn/exit_status.h"
#include "runner/spawn/run_events.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// SIGUSR1 and SIGUSR2 are the usual warnings of `sbatch --signal`.
constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

constexpr size_t kMostBacklog = 64 * 1024UL * 1024;
constexpr Nanos kPatienceWithCoordinator = 20 * kSecond;
constexpr Nanos kPatienceWithPlanning = 120 * kSecond;
constexpr Nanos kPatienceAfterSignal = 3 * kSecond;

}  // namespace

AgentLoop::AgentLoop()
    : signals_(kEndingSignals), agent_(startup_, std::bind_front(&AgentLoop::Tell, this)) {
  signal(SIGCHLD, SIG_DFL);
  // Before MPI_Init, which waits for the slowest, so that nobody is given up for a slow start.
  pb::Notice notice;
  *notice.mutable_hello() = Introduce(Size() > 1 && !startup_.launcher->one_node);
  if (Size() > 1) {
    transport_ = JoinLauncher(*startup_.launcher);
  } else {
    RefuseUnknownLauncher();
  }
  Tell(notice);
}

int AgentLoop::Serve() {
  const LogRoute log([this](bool is_warning, std::string_view text) {
    Tell(LogNotice(is_warning, ValidText(text)));
  });
  Nanos patience = kPatienceWithPlanning;
  for (Nanos last_turn = MonotonicNow(); !agent_.Finish() && patience > 0;) {
    Wait();
    // A suspended job stops the coordinator as well.
    const Nanos now = MonotonicNow();
    patience -= std::min(kSecond, now - std::exchange(last_turn, now));
    while (const std::optional<Transport::Message> message = transport_->Receive()) {
      patience = kPatienceWithCoordinator;
      pb::Order order;
      if (order.ParseFromString(message->bytes)) {
        agent_.Obey(order);
      } else {
        spdlog::warn("an order cannot be read");
      }
      NoteWork(order.has_ping_ns());
    }
    if (interrupted_) patience = std::min(patience, kPatienceAfterSignal);
  }
  if (!agent_.Finish() && !interrupted_) {
    std::cerr << "rankwatch: the agent on " << PrintableLine(HostName())
              << " has lost the coordinator, and stops\n";
  }
  DrainWorkers();
  if (!agent_.Finish().value_or(false)) return kExitIncomplete;
  FinishTogether(0);
  return 0;  // The first rank's status is the job's.
}

void AgentLoop::Send(int agent, const pb::Order& order) {
  NoteWork(order.has_ping_ns());
  if (agent == 0) return own_orders_.push_back(order);
  transport_->Send(agent, order.SerializeAsString());
}

void AgentLoop::Step(const std::function<void(int, pb::Notice&&)>& hear) {
  Wait();
  for (; !own_orders_.empty(); own_orders_.pop_front()) agent_.Obey(own_orders_.front());
  for (; !own_notices_.empty(); own_notices_.pop_front()) hear(0, std::move(own_notices_.front()));
  constexpr int kMostAtOnce = 1000;
  for (int count = 0; transport_ && count < kMostAtOnce; ++count) {
    const std::optional<Transport::Message> message = transport_->Receive();
    if (!message) break;
    pb::Notice notice;
    const bool is_sound = notice.ParseFromString(message->bytes);
    NoteWork(notice.has_pong());
    if (is_sound) {
      hear(message->from, std::move(notice));
    } else {
      spdlog::warn("a message of agent {} cannot be read", message->from);
    }
  }
}

void AgentLoop::Close(bool all_live, int status) {
  pb::Order order;
  order.set_finish(all_live);
  for (int agent = 1; agent < Size(); ++agent) Send(agent, order);
  DrainWorkers();
  if (!transport_) return;
  const Nanos deadline = MonotonicNow() + kSecond;
  while (transport_->Backlog() > 0 && MonotonicNow() < deadline)
    Step([](int, const pb::Notice&) {});
  if (all_live) FinishTogether(status);
}

// MPI_Finalize never returns if a peer dies at the last moment.
void AgentLoop::FinishTogether(int status) {
  std::cout.flush();
  std::thread([status] {
    std::this_thread::sleep_for(std::chrono::seconds(10));
    _exit(status);
  }).detach();
  transport_->Finish();
}

void AgentLoop::Tell(pb::Notice notice) {
  NoteWork(notice.has_pong());
  if (Coordinates()) return own_notices_.push_back(std::move(notice));
  transport_->Send(0, notice.SerializeAsString());
}

void AgentLoop::NoteWork(bool is_heartbeat) {
  if (!is_heartbeat) last_work_ = MonotonicNow();
}

// MPI offers nothing to wait on, so it is asked: often while messages flow, and seldom at rest.
// Without it only deadlines are to be met.
int AgentLoop::PatienceMs() const {
  if (!own_orders_.empty() || !own_notices_.empty()) return 0;
  const auto quiet_ms = static_cast<int>((MonotonicNow() - last_work_) / kMillisecond);
  return transport_ ? std::clamp(quiet_ms / 50, 1, 10) : std::clamp(quiet_ms / 20, 20, 50);
}

void AgentLoop::Wait() {
  // A worker that prints faster than the network carries is held back.
  const bool congested = transport_ && transport_->Backlog() > kMostBacklog;
  std::vector<pollfd> requests = {{signals_.Descriptor(), POLLIN, 0}};
  if (!congested) std::ranges::copy(agent_.Requests(), std::back_inserter(requests));
  const bool ready = poll(requests.data(), requests.size(), PatienceMs()) > 0;
  if (requests[0].revents) ReadSignals();
  if (congested || (!ready && MonotonicNow() < next_reading_)) return;
  next_reading_ = MonotonicNow() + (200 * kMillisecond);
  agent_.ReadWitnesses();
}

void AgentLoop::ReadSignals() {
  while (const std::optional<signalfd_siginfo> signal = signals_.Take()) {
    // A blocked signal is queued even when it is ignored, as under nohup.
    const auto number = static_cast<int>(signal->ssi_signo);
    if (IgnoresSignal(number) || std::exchange(interrupted_, true)) continue;
    spdlog::warn("got {} from pid {}", SignalName(number), signal->ssi_pid);
    pb::Notice notice;
    *notice.mutable_event() = InterruptionBy(*signal, agent_.Now());
    Tell(notice);
  }
}

void AgentLoop::DrainWorkers() {
  agent_.TearDown();
  const Nanos deadline = MonotonicNow() + (15 * kSecond);
  while (!agent_.Idle() && MonotonicNow() < deadline) {
    own_notices_.clear();
    own_orders_.clear();
    Wait();
  }
}

}  // namespace rankwatch
