#include "runner/witness/trace/signal_filter.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <memory>
#include <utility>

#include "runner/os/proc.h"
#include "runner/os/signals.h"

namespace rankwatch {
namespace {

struct SendingCall {
  int number;
  unsigned signal_argument;
  bool to_thread;
};

constexpr std::array<SendingCall, 6> kSendingCalls = {{{SYS_kill, 1, false},
                                                       {SYS_rt_sigqueueinfo, 1, false},
                                                       {SYS_pidfd_send_signal, 1, false},
                                                       {SYS_tkill, 1, true},
                                                       {SYS_tgkill, 2, true},
                                                       {SYS_rt_tgsigqueueinfo, 2, true}}};

struct CreatingCall {
  int number;
  unsigned path_argument;  // The folder is the one before, if it has one.
  bool has_folder;
  bool has_flags;  // After the path.
};
constexpr auto kCreatingCalls = std::to_array<CreatingCall>({
    {SYS_openat, 1, true, true},
    {SYS_linkat, 3, true, false},
#ifdef SYS_open
    {SYS_open, 0, false, true},
    {SYS_link, 1, false, false},
#endif
});
constexpr std::uint64_t kMustCreate = O_CREAT | O_EXCL;

constexpr std::array kAttaching = {PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE};
constexpr std::array kResuming = {PTRACE_CONT, PTRACE_SYSCALL, PTRACE_SINGLESTEP, PTRACE_DETACH};

void NotifyWhen(scmp_filter_ctx filter, int syscall, unsigned argument, std::uint64_t value) {
  const scmp_arg_cmp equal{argument, SCMP_CMP_MASKED_EQ, 0xffffffff, value};
  seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, syscall, 1, &equal);
}

void AddRules(scmp_filter_ctx filter) {
  for (const SendingCall& call : kSendingCalls) {
    for (int signal = 1; signal <= SIGSYS; ++signal) {
      // Runtimes signal their own threads all the time, and such signals name their sender anyway.
      const bool wanted =
          call.to_thread ? signal == SIGKILL : DefaultActionOf(signal) >= DefaultAction::kTerminate;
      if (wanted) NotifyWhen(filter, call.number, call.signal_argument, signal);
    }
  }
  for (const int request : kAttaching) NotifyWhen(filter, SYS_ptrace, 0, request);
  for (const std::uint64_t request : kResuming) {
    const std::array<scmp_arg_cmp, 2> delivers = {
        {{0, SCMP_CMP_MASKED_EQ, 0xffffffff, request}, {3, SCMP_CMP_NE, 0, 0}}};
    seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, SYS_ptrace, delivers.size(), delivers.data());
  }
  NotifyWhen(filter, SYS_prctl, 0, PR_SET_PDEATHSIG);
  seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, SYS_bind, 0, nullptr);
  for (const CreatingCall& call : kCreatingCalls) {
    const scmp_arg_cmp must_create{call.path_argument + 1, SCMP_CMP_MASKED_EQ, kMustCreate,
                                   kMustCreate};
    seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, call.number, call.has_flags ? 1 : 0,
                           &must_create);
  }
}

pid_t PidOfDescriptor(pid_t holder, int fd) {
  const auto info = ReadFile(ProcPath(holder, fmt::format("fdinfo/{}", fd)));
  // A descriptor of /proc/PID serves as a pidfd too.
  const auto folder = KeyedNumber(ReadLink(holder, fmt::format("fd/{}", fd)), "/proc/");
  return static_cast<pid_t>(KeyedNumber(info.value_or(""), "Pid:").value_or(folder.value_or(1)));
}

}  // namespace

Fd SignalFilter::Install() {
  // The first level at which a held call can surely be let through.
  constexpr unsigned kLinux57 = 6;
  if (seccomp_api_get() < kLinux57) return {};
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                                 &seccomp_release);
  seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
  seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_SSB, 1);  // Or older kernels slow the tests down.
  AddRules(filter.get());
  // no_new_privs is the price of a filter only for those without CAP_SYS_ADMIN.
  for (const unsigned no_new_privileges : {0, 1}) {
    seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_NNP, no_new_privileges);
    if (seccomp_load(filter.get()) == 0) return Fd(seccomp_notify_fd(filter.get()));
  }
  return {};
}

bool SignalFilter::Covers(const SystemCall& call) {
  const std::int64_t syscall = call.number;
  const auto* creating = std::ranges::find(kCreatingCalls, syscall, &CreatingCall::number);
  if (creating != kCreatingCalls.end())
    return !creating->has_flags ||
           (call.arguments.at(creating->path_argument + 1) & kMustCreate) == kMustCreate;
  return syscall == SYS_bind || syscall == SYS_ptrace || syscall == SYS_prctl ||
         std::ranges::count(kSendingCalls, syscall, &SendingCall::number) > 0;
}

std::optional<SignalFilter::Call> SignalFilter::Take() {
  seccomp_notif notice{};
  if (ioctl(listener_.Get(), SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0) return std::nullopt;
  const auto argument = [&](unsigned index) { return static_cast<int>(notice.data.args[index]); };
  Call call{.id = notice.id, .tid = static_cast<pid_t>(notice.pid)};
  const auto* creating = std::ranges::find(kCreatingCalls, notice.data.nr, &CreatingCall::number);
  if (creating != kCreatingCalls.end()) {
    call.kind = Call::Kind::kCreate;
    call.address = notice.data.args[creating->path_argument];
    call.descriptor = creating->has_folder ? argument(creating->path_argument - 1) : AT_FDCWD;
  } else if (notice.data.nr == SYS_bind) {
    call.kind = Call::Kind::kBind;
    call.address = notice.data.args[1];
    call.descriptor = argument(0);
  } else if (notice.data.nr == SYS_ptrace && std::ranges::count(kResuming, argument(0)) > 0) {
    call.kind = Call::Kind::kDeliver;
    call.has_callers_number = true;
    call.target = argument(1);
    call.signal = argument(3);
  } else if (notice.data.nr == SYS_ptrace) {
    call.kind = Call::Kind::kAttach;
    call.has_callers_number = argument(0) != PTRACE_TRACEME;
    call.target = call.has_callers_number ? argument(1) : call.tid;
  } else if (notice.data.nr == SYS_prctl) {
    call.kind = Call::Kind::kParentDeathSignal;
    call.signal = argument(1);
  } else {
    const auto* sending = std::ranges::find(kSendingCalls, notice.data.nr, &SendingCall::number);
    call.signal = argument(sending->signal_argument);
    call.has_callers_number = notice.data.nr != SYS_pidfd_send_signal;
    call.target = call.has_callers_number ? argument(0) : PidOfDescriptor(call.tid, argument(0));
  }
  return call;
}

bool SignalFilter::Allow(const Call& call) {
  seccomp_notif_resp answer{.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  return ioctl(listener_.Get(), SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0;
}

}  // namespace rankwatch
