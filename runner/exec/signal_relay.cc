#include "runner/exec/signal_relay.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>
#include <vector>

#include "runner/spawn/run_events.h"

namespace rankwatch {
namespace {

constexpr std::array kPassedOn = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,  SIGUSR2, SIGALRM,
                                  SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH, SIGPIPE};

void TakeDefaultAction(int number) {
  const std::vector<int> blocked = BlockedSignals();
  std::vector<int> without = blocked;
  std::erase(without, number);
  const auto previous = signal(number, SIG_DFL);
  raise(number);
  SetBlockedSignals(without);
  SetBlockedSignals(blocked);
  signal(number, previous);
}

}  // namespace

SignalRelay::SignalRelay() : signals_(kPassedOn) {}

void SignalRelay::PassOn(WitnessProcess& witness, Nanos now) {
  while (const std::optional<signalfd_siginfo> signal = signals_.Take()) {
    const auto number = static_cast<int>(signal->ssi_signo);
    const bool ends =
        number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    if (DefaultActionOf(number) == DefaultAction::kStop) asked_to_stop_ = true;
    if (ends && !IgnoresSignal(number)) interruption_ = InterruptionBy(*signal, now);
    pb::Order order;
    order.set_forward_signal(number);
    order.set_sender(static_cast<pid_t>(signal->ssi_pid));
    if (order.sender() != getpid()) witness.Send(order);
  }
}

// Whoever stops just the command continues just the command, unless a shell's job control does.
void SignalRelay::FollowStop(int signal) {
  const bool by_terminal = signal != SIGSTOP && Fd::Open("/dev/tty", O_RDONLY);
  if (std::exchange(asked_to_stop_, false) || by_terminal) TakeDefaultAction(signal);
}

// A command may take a signal in its stride, and end for a reason of its own later.
std::optional<pb::Event> SignalRelay::InterruptionBehind(const pb::WorkerEnded& end,
                                                         Nanos now) const {
  constexpr Nanos kLongestShutdown = 30 * kSecond;
  if (!interruption_) return std::nullopt;
  const bool died_of_it = end.fatal_signal() == interruption_->run_interrupted().signal();
  const bool shut_down = (end.exit_code() != 0 || end.fatal_signal() == "SIGKILL") &&
                         now - interruption_->time_ns() < kLongestShutdown;
  return died_of_it || shut_down ? interruption_ : std::nullopt;
}

void SignalRelay::FollowDeath(const pb::WorkerEnded& end) const {
  if (end.fatal_signal() == "SIGINT" && interruption_ &&
      !interruption_->run_interrupted().has_sender()) {
    TakeDefaultAction(SIGINT);
  }
}

}  // namespace rankwatch
