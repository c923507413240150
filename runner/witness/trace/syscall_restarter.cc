#include "runner/witness/trace/syscall_restarter.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "runner/os/proc.h"
#include "runner/os/signals.h"
#include "runner/witness/trace/signal_filter.h"

namespace rankwatch {
namespace {

constexpr int kBuffer = 1;
constexpr int kSize = 2;
constexpr int kEpollTimeout = 3;

bool IsWrite(const SystemCall& call) {
  return call.number == SYS_write || call.number == SYS_sendto;
}

bool IsShortWrite(const SystemCall& call) {
  return IsWrite(call) && call.result > 0 && std::cmp_less(call.result, call.arguments[kSize]);
}

bool IsTimedEpoll(const SystemCall& call) {
  return CommonFormOf(call.number) == SYS_epoll_pwait &&
         static_cast<int>(call.arguments[kEpollTimeout]) > 0;
}

bool HasHandler(pid_t tid, int signal) {
  return signal != 0 && ReadStatus(tid).value_or(ProcStatus{}).Catches(signal);
}

// Whether a thread that is not traced would have slept through it.
bool GoesUnnoticed(pid_t tid, int signal) {
  if (signal == 0) return true;
  const std::optional<ProcStatus> status = ReadStatus(tid);
  return status && (status->Ignores(signal) || (!status->Catches(signal) &&
                                                DefaultActionOf(signal) == DefaultAction::kIgnore));
}

}  // namespace

void SyscallRestarter::BeforeInterruption(pid_t tid) {
  if (!kProcessor.forgets_calls || repeated_) return;
  if (const std::optional<CallNote> note = CallNote::Take(tid)) note_ = note;
}

bool SyscallRestarter::AtInterruption(pid_t tid, int signal) {
  std::optional<Original> original = Interrupted(tid);
  if (!original || original->call.number < 0) return true;
  const SystemCall& call = original->call;
  if (call.result == SystemCall::kRestartIfAsked && SignalFilter::Covers(call)) {
    if (kProcessor.forgets_calls) return !HasHandler(tid, signal) || !PutOff(tid, signal);
    original->registers.SetResult(SystemCall::kRestartAlways);
    original->registers.StoreInto(tid);
    return true;
  }
  const bool in_doubt =
      kProcessor.forgets_calls &&
      (MayBeBackFromHandler(*original, HasHandler(tid, signal)) || call.lacks_first_argument);
  // close() has done its work even when it fails.
  const bool failed = call.result == -EINTR && call.number != SYS_close;
  if (!failed && !IsShortWrite(call)) return true;
  // The refusal raises a signal too, and that must not bring the write round again.
  if (std::exchange(refused_, false) || in_doubt || !GoesUnnoticed(tid, signal)) {
    deadline_ = 0;
  } else {
    Mend(tid, *original);
  }
  return true;
}

void SyscallRestarter::NameTracer(pid_t tid, pid_t tracer) {
  const std::optional<Registers> born = Registers::OfThread(tid);
  const SystemCall birth = born ? born->InterruptedCall(tid) : SystemCall{};
  if (!born || birth.number < 0) return;
  Repeat(tid, {*born, birth}, {SYS_prctl, {PR_SET_PTRACER, static_cast<std::uint64_t>(tracer)}});
}

void SyscallRestarter::AtSyscallStop(pid_t tid) {
  if (!std::exchange(entered_, true)) return;
  Unblock(tid);
  const std::optional<Registers> now = Registers::OfThread(tid);
  if (!now || !repeated_ || now->Call().number != repeated_->call.number) return Undo(tid);
  SystemCall whole = repeated_->call;
  const std::int64_t result = now->Call().result;
  const bool adds_up = IsShortWrite(whole);
  whole.result = adds_up ? whole.result + std::max<std::int64_t>(result, 0) : result;
  repeated_->registers.SetResult(whole.result);
  if (result != -EINTR) deadline_ = 0;
  refused_ = adds_up && (result == -EPIPE || result == -EFBIG);
  Undo(tid);
  // The stop for what has cut the call short again comes next.
  if (result == -EINTR || IsShortWrite(whole)) BeforeInterruption(tid);
}

void SyscallRestarter::LetGo(pid_t tid) {
  Unblock(tid);
  // With nobody to put registers back, only a call that is the same as the first can be issued.
  if (repeated_ && repeated_->call.result == -EINTR) repeated_->registers.Issue(repeated_->call);
  Undo(tid);
}

std::optional<SyscallRestarter::Original> SyscallRestarter::Interrupted(pid_t tid) {
  const std::optional<CallNote> note = std::exchange(note_, std::nullopt);
  if (const std::optional<Original> original = repeated_) {
    Undo(tid);
    return original;
  }
  const std::optional<Registers> registers = Registers::OfThread(tid);
  if (!registers) return std::nullopt;
  SystemCall call = registers->InterruptedCall(tid);
  if (!call.lacks_first_argument || !note) return Original{*registers, call};
  if (const std::optional<std::uint64_t> first = note->FirstArgumentOf(tid, *registers, call)) {
    call.arguments[0] = *first;
    call.lacks_first_argument = false;
  }
  return Original{*registers, call};
}

void SyscallRestarter::Mend(pid_t tid, const Original& original) {
  const Nanos earlier_deadline = std::exchange(deadline_, 0);
  SystemCall rest = original.call;
  if (IsShortWrite(rest)) {
    rest.arguments[kBuffer] += rest.result;
    rest.arguments[kSize] -= rest.result;
  } else if (IsTimedEpoll(rest)) {
    // How long it had waited before the first interruption is not known.
    const Nanos now = MonotonicNow();
    const Nanos timeout = static_cast<int>(rest.arguments[kEpollTimeout]) * kMillisecond;
    deadline_ = earlier_deadline ? earlier_deadline : now + timeout;
    rest.arguments[kEpollTimeout] =
        std::max<Nanos>(0, deadline_ - now + kMillisecond - 1) / kMillisecond;
  } else if (!kProcessor.forgets_calls) {
    Registers restarting = original.registers;
    restarting.SetResult(SystemCall::kRestartUnlessHandled);
    return restarting.StoreInto(tid);
  }
  Repeat(tid, original, rest);
}

void SyscallRestarter::Repeat(pid_t tid, const Original& original, const SystemCall& call) {
  repeated_ = original;
  entered_ = false;
  Registers issuing = original.registers;
  issuing.Issue(call);
  issuing.StoreInto(tid);
}

void SyscallRestarter::Undo(pid_t tid) {
  if (repeated_) repeated_->registers.StoreInto(tid);
  repeated_.reset();
}

// The kernel puts a signal back in its queue when it finds it blocked after the stop.
bool SyscallRestarter::PutOff(pid_t tid, int signal) {
  std::uint64_t mask = 0;
  if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) != 0) return false;
  own_mask_ = own_mask_.value_or(mask);
  entered_ = false;
  mask |= std::uint64_t{1} << (signal - 1);
  return ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask) == 0;
}

void SyscallRestarter::Unblock(pid_t tid) {
  if (own_mask_) ptrace(PTRACE_SETSIGMASK, tid, sizeof *own_mask_, &*own_mask_);
  own_mask_.reset();
}

// The program has earned that call's EINTR, and the kernel's copy of its first argument is gone. A
// later call from the same place looks the same, but there the program has met interruptions
// before.
bool SyscallRestarter::MayBeBackFromHandler(const Original& original, bool handled) {
  constexpr size_t kMostRemembered = 16;
  const std::pair place(original.registers.StackPointer(), original.call.number);
  if (!handled) return std::ranges::count(under_handlers_, place) > 0;
  std::erase(under_handlers_, place);
  if (under_handlers_.size() == kMostRemembered) under_handlers_.erase(under_handlers_.begin());
  under_handlers_.push_back(place);
  return true;
}

}  // namespace rankwatch
