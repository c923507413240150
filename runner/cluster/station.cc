#include "runner/cluster/station.h"

#include <poll.h>

#include <array>
#include <csignal>

#include "runner/os/proc.h"
#include "runner/os/program.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// With SIGPIPE among them, a closed stdout fails a write rather than ends the process.
constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

constexpr size_t kMostBacklog = 64 * 1024UL * 1024;
constexpr Nanos kPatienceWithCoordinator = 60 * kSecond;
constexpr Nanos kPatienceAfterSignal = 3 * kSecond;

bool IsIgnored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

Station::Station() : signals_(kEndingSignals) {
  signal(SIGCHLD, SIG_DFL);
  if (Size() > 1) {
    rank_ = inheritance_.launcher->rank;
    transport_ = JoinLauncher(*inheritance_.launcher);
  }
  agent_.emplace(inheritance_, std::bind_front(&Station::Tell, this));
}

int Station::Serve() {
  Nanos last_heard = MonotonicNow() + kPatienceWithCoordinator;  // It plans before it first speaks.
  while (!agent_->Finish()) {
    Wait();
    while (const std::optional<Transport::Message> message = transport_->Receive()) {
      last_heard = MonotonicNow();
      pb::Order order;
      if (order.ParseFromString(message->bytes)) agent_->Obey(order);
    }
    if (interrupted_) last_heard = std::min(last_heard, MonotonicNow());
    if (MonotonicNow() - last_heard >
        (interrupted_ ? kPatienceAfterSignal : kPatienceWithCoordinator)) {
      DrainWorkers();
      return 3;
    }
  }
  DrainWorkers();
  if (!*agent_->Finish()) return 3;
  transport_->Finish();
  return 0;  // The first rank's status is the job's.
}

void Station::Send(int agent, const pb::Order& order) {
  if (agent == 0) return own_orders_.push_back(order);
  transport_->Send(agent, order.SerializeAsString());
}

void Station::Step(const std::function<void(int, const pb::Notice&)>& hear) {
  Wait();
  for (; !own_orders_.empty(); own_orders_.pop_front()) agent_->Obey(own_orders_.front());
  for (; !own_notices_.empty(); own_notices_.pop_front()) hear(0, own_notices_.front());
  constexpr int kMostAtOnce = 1000;
  for (int count = 0; transport_ && count < kMostAtOnce; ++count) {
    const std::optional<Transport::Message> message = transport_->Receive();
    if (!message) break;
    pb::Notice notice;
    if (notice.ParseFromString(message->bytes)) hear(message->from, notice);
  }
}

void Station::Close(bool all_live) {
  pb::Order order;
  order.set_finish(all_live);
  for (int agent = 1; agent < Size(); ++agent) Send(agent, order);
  DrainWorkers();
  if (!transport_) return;
  const Nanos deadline = MonotonicNow() + kSecond;
  while (transport_->Backlog() > 0 && MonotonicNow() < deadline)
    Step([](int, const pb::Notice&) {});
  if (all_live) transport_->Finish();
}

void Station::Tell(const pb::Notice& notice) {
  if (Coordinates()) return own_notices_.push_back(notice);
  transport_->Send(0, notice.SerializeAsString());
}

void Station::Wait() {
  // A worker that prints faster than the network carries is held back.
  const bool congested = transport_ && transport_->Backlog() > kMostBacklog;
  std::vector<pollfd> requests = {{signals_.Descriptor(), POLLIN, 0}};
  for (const int fd : congested ? std::vector<int>() : agent_->Descriptors())
    requests.push_back({fd, POLLIN, 0});
  // MPI offers nothing to wait on.
  const int patience_ms = transport_ ? 1 : 20;
  const bool ready = poll(requests.data(), requests.size(),
                          own_orders_.empty() && own_notices_.empty() ? patience_ms : 0) > 0;
  if (requests[0].revents) ReadSignals();
  if (ready && !congested) agent_->ReadWitnesses();
}

void Station::ReadSignals() {
  while (const std::optional<signalfd_siginfo> signal = signals_.Take()) {
    // A blocked signal is queued even when it is ignored, as under nohup.
    const auto number = static_cast<int>(signal->ssi_signo);
    if (number == SIGPIPE || IsIgnored(number) || std::exchange(interrupted_, true)) continue;
    pb::Notice notice;
    *notice.mutable_event() = InterruptionBy(*signal, agent_->Now());
    Tell(notice);
  }
}

void Station::DrainWorkers() {
  agent_->TearDown();
  const Nanos deadline = MonotonicNow() + (15 * kSecond);
  while (!agent_->Idle() && MonotonicNow() < deadline) {
    own_notices_.clear();
    own_orders_.clear();
    Wait();
  }
}

pb::Event InterruptionBy(const signalfd_siginfo& signal, Nanos time) {
  pb::Event event;
  event.set_time_ns(time);
  pb::RunInterrupted& interrupted = *event.mutable_run_interrupted();
  interrupted.set_signal(SignalName(static_cast<int>(signal.ssi_signo)));
  interrupted.set_host(ValidText(HostName()));
  if (signal.ssi_code == SI_KERNEL) return event;
  const auto pid = static_cast<pid_t>(signal.ssi_pid);
  pb::Sender& sender = *interrupted.mutable_sender();
  sender.set_pid(pid);
  sender.set_relation(IsOwnLauncher(pid) ? pb::Sender::LAUNCHER : pb::Sender::OUTSIDER);
  for (const std::string& word : ReadWords(pid, "cmdline")) sender.add_command(ValidText(word));
  return event;
}

}  // namespace rankwatch
