#include "runner/witness/call_repair.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "runner/witness/signal_filter.h"

namespace rankwatch {
namespace {

// The kernel's own results, which only a tracer ever sees.
constexpr int kRestartSys = -512;
constexpr int kRestartAlways = -513;
constexpr int kRestartUnlessHandled = -514;

constexpr int kBuffer = 1;
constexpr int kSize = 2;
constexpr int kEpollTimeout = 3;

bool IsWrite(const Registers& call) {
  return call.Syscall() == SYS_write || call.Syscall() == SYS_sendto;
}

bool IsShortWrite(const Registers& call) {
  return IsWrite(call) && call.Result() > 0 &&
         static_cast<std::uint64_t>(call.Result()) < call.Argument(kSize);
}

bool IsTimedEpoll(const Registers& call) {
  return (call.Syscall() == SYS_epoll_wait || call.Syscall() == SYS_epoll_pwait) &&
         static_cast<int>(call.Argument(kEpollTimeout)) > 0;
}

}  // namespace

void CallRepair::AtInterruption(pid_t tid, const std::function<bool()>& unnoticed) {
  Abandon(tid);
  std::optional<Registers> call = Registers::OfThread(tid);
  if (!call || call->Syscall() < 0) return;
  if (call->Result() == kRestartSys && SignalFilter::Covers(call->Syscall())) {
    call->SetResult(kRestartAlways);
    call->StoreInto(tid);
    return;
  }
  // close() has done its work even when it fails.
  const bool failed = call->Result() == -EINTR && call->Syscall() != SYS_close;
  if (!failed && !IsShortWrite(*call)) return;
  const Nanos earlier_deadline = std::exchange(deadline_, 0);
  // The refusal raises a signal too, and that must not bring the write round again.
  if (std::exchange(refused_, false) || !unnoticed()) return;

  Registers rest = *call;
  if (!failed) {
    rest.SetArgument(kBuffer, call->Argument(kBuffer) + call->Result());
    rest.SetArgument(kSize, call->Argument(kSize) - call->Result());
    Repeat(tid, *call, rest);
  } else if (IsTimedEpoll(*call)) {
    // How long it had waited before the first interruption is not known.
    const Nanos now = MonotonicNow();
    const Nanos timeout = static_cast<int>(call->Argument(kEpollTimeout)) * kMillisecond;
    deadline_ = earlier_deadline ? earlier_deadline : now + timeout;
    rest.SetArgument(kEpollTimeout,
                     std::max<Nanos>(0, deadline_ - now + kMillisecond - 1) / kMillisecond);
    Repeat(tid, *call, rest);
  } else {
    rest.SetResult(kRestartUnlessHandled);
    rest.StoreInto(tid);
  }
}

void CallRepair::NameTracer(pid_t tid, pid_t tracer) {
  const std::optional<Registers> born = Registers::OfThread(tid);
  if (!born || born->Syscall() < 0) return;
  Registers call = *born;
  call.SetSyscall(SYS_prctl);
  call.SetArgument(0, PR_SET_PTRACER);
  call.SetArgument(1, tracer);
  Repeat(tid, *born, call);
}

void CallRepair::AtSyscallStop(pid_t tid) {
  if (!std::exchange(entered_, true)) return;
  const std::optional<Registers> now = Registers::OfThread(tid);
  if (now && original_ && now->Syscall() == original_->Syscall()) {
    const std::int64_t result = now->Result();
    original_->SetResult(
        IsWrite(*original_) ? original_->Result() + std::max<std::int64_t>(result, 0) : result);
    if (result != -EINTR) deadline_ = 0;
    refused_ = IsWrite(*original_) && (result == -EPIPE || result == -EFBIG);
  }
  Abandon(tid);
}

void CallRepair::Abandon(pid_t tid) {
  if (original_) original_->StoreInto(tid);
  original_.reset();
}

void CallRepair::Repeat(pid_t tid, const Registers& original, Registers changed) {
  original_ = original;
  entered_ = false;
  changed.RepeatSyscall();
  changed.StoreInto(tid);
}

}  // namespace rankwatch
