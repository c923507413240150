#include "runner/witness/trace/debuggee_restart.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "runner/os/proc.h"
#include "runner/witness/arch/registers.h"
#include "runner/witness/trace/signal_filter.h"
#include "runner/witness/trace/tracer.h"

namespace rankwatch {

namespace {

// Makes system calls in a held thread, with its signals blocked, and then puts it back at the start
// of the call that it was in.
class BorrowedThread {
 public:
  BorrowedThread(pid_t tid, const Registers& registers) : tid_(tid), registers_(registers) {
    const std::uint64_t all = ~std::uint64_t{0};
    ptrace(PTRACE_GETSIGMASK, tid_, sizeof mask_, &mask_);
    ptrace(PTRACE_SETSIGMASK, tid_, sizeof all, &all);
  }
  BorrowedThread(const BorrowedThread&) = delete;
  BorrowedThread& operator=(const BorrowedThread&) = delete;
  ~BorrowedThread() {
    registers_.Issue(registers_.Call());
    registers_.StoreInto(tid_);
    ptrace(PTRACE_SETSIGMASK, tid_, sizeof mask_, &mask_);
  }

  bool Succeeds(const SystemCall& call) const {
    Registers issuing = registers_;
    issuing.Issue(call);
    issuing.StoreInto(tid_);
    const bool has_entered = Step();
    return has_entered && Step() && Registers::OfThread(tid_).value_or(issuing).Call().result == 0;
  }

 private:
  // Any other stop, as of a kill, is left for the Tracer.
  bool Step() const {
    siginfo_t stop{};
    return ptrace(PTRACE_SYSCALL, tid_, nullptr, 0) == 0 &&
           waitid(P_PID, tid_, &stop, __WALL | WEXITED | WSTOPPED | WNOWAIT) == 0 &&
           stop.si_code == CLD_TRAPPED && stop.si_status == Tracer::kSyscallStop &&
           waitpid(tid_, nullptr, __WALL | WNOHANG) == tid_;
  }

  pid_t tid_;
  Registers registers_;
  std::uint64_t mask_ = 0;
};

// What PTRACE_GETREGSET takes, in the debugger's memory.
struct RegisterSet {
  std::uint64_t address = 0;
  std::uint64_t size = sizeof(Registers::Slots);
};

}  // namespace

bool MayHaveLostCall(pid_t debuggee, int signal) {
  const BlockedCall call = ReadBlockedCall(debuggee).value_or(BlockedCall{});
  return !kProcessor.forgets_calls && SignalFilter::Covers({call.number, call.arguments}) &&
         ReadStatus(debuggee).value_or(ProcStatus{}).Catches(signal);
}

bool RestartCallOfDebuggee(pid_t debugger, pid_t debuggee) {
  siginfo_t stop{};
  ptrace(PTRACE_GETSIGINFO, debugger, nullptr, &stop);
  const std::optional<Registers> own = Registers::OfThread(debugger);
  if (!own || stop.si_code != (SIGTRAP | (PTRACE_EVENT_STOP << 8)) ||
      own->Call().number != SYS_ptrace || own->Call().result != SystemCall::kRestartIfAsked)
    return false;

  constexpr std::uint64_t kBelowRedZone = 1024;
  const std::uint64_t place = own->StackPointer() - kBelowRedZone;
  const RegisterSet set{.address = place + sizeof set};
  const BorrowedThread thread(debugger, *own);
  const auto transfer = [&](std::uint64_t request) {
    return thread.Succeeds(
        {SYS_ptrace, {request, static_cast<std::uint64_t>(debuggee), NT_PRSTATUS, place}});
  };
  const auto slots = WriteValue(debugger, place, set) && transfer(PTRACE_GETREGSET)
                         ? ReadValue<Registers::Slots>(debugger, set.address)
                         : std::nullopt;
  Registers theirs = Registers::OfSlots(slots.value_or(Registers::Slots{}));
  if (theirs.Call().result != SystemCall::kRestartIfAsked) return true;
  theirs.SetResult(SystemCall::kRestartAlways);
  if (WriteValue(debugger, set.address, theirs.AsSlots())) transfer(PTRACE_SETREGSET);
  return true;
}

}  // namespace rankwatch
