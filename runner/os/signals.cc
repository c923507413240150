#include "runner/os/signals.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace rankwatch {
namespace {

sigset_t SetOf(std::span<const int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

std::string SignalName(int signal) {
  const char* name = sigabbrev_np(signal);
  return name ? fmt::format("SIG{}", name) : fmt::format("SIGRTMIN{:+}", signal - SIGRTMIN);
}

int SignalNumber(std::string_view name) {
  for (int signal = 1; signal < NSIG; ++signal) {
    if (SignalName(signal) == name) return signal;
  }
  return 0;
}

DefaultAction DefaultActionOf(int signal) {
  switch (signal) {
    case SIGCHLD:
    case SIGCONT:
    case SIGURG:
    case SIGWINCH:
      return DefaultAction::kIgnore;
    case SIGSTOP:
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
      return DefaultAction::kStop;
    case SIGABRT:
    case SIGBUS:
    case SIGFPE:
    case SIGILL:
    case SIGQUIT:
    case SIGSEGV:
    case SIGSYS:
    case SIGTRAP:
    case SIGXCPU:
    case SIGXFSZ:
      return DefaultAction::kDumpCore;
    default:
      return DefaultAction::kTerminate;
  }
}

std::vector<int> BlockedSignals() {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  std::vector<int> signals;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (sigismember(&mask, signal) == 1) signals.push_back(signal);
  }
  return signals;
}

void SetBlockedSignals(std::span<const int> signals) {
  const sigset_t mask = SetOf(signals);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

void SendSignalFor(pid_t sender, pid_t target, int signal) {
  siginfo_t info{};
  info.si_signo = signal;
  info.si_code = SI_QUEUE;
  info.si_pid = sender;
  info.si_uid = getuid();
  syscall(SYS_rt_sigqueueinfo, target, signal, &info);
}

bool IgnoresSignal(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

SignalQueue::SignalQueue(std::span<const int> signals) {
  const sigset_t set = SetOf(signals);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  fd_ = Fd(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd_) ThrowErrno("cannot watch for signals");
}

std::optional<signalfd_siginfo> SignalQueue::Take() {
  signalfd_siginfo info{};
  if (read(fd_.Get(), &info, sizeof info) != sizeof info) return std::nullopt;
  return info;
}

}  // namespace rankwatch
