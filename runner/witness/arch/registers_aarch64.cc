#ifdef __aarch64__

#include <elf.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstring>

#include "runner/os/proc.h"
#include "runner/witness/arch/registers.h"

namespace rankwatch {
namespace {

// A register's DWARF number is also its slot, and its place in a signal frame.
constexpr int kCallNumber = 8;
constexpr int kFramePointer = 29;
constexpr int kLink = 30;
constexpr int kSp = 31;
constexpr int kPc = 32;

constexpr std::uint32_t kSvc = 0xd4000001;
constexpr std::uint64_t kSigreturn = 0xd4000001'd2801168;  // mov x8, #139; svc #0.

template <typename T>
bool ReadSet(pid_t tid, std::uint64_t note, T& set) {
  iovec room{&set, sizeof set};
  // A 32-bit program has shorter sets.
  return ptrace(PTRACE_GETREGSET, tid, note, &room) == 0 && room.iov_len == sizeof set;
}

template <typename T>
bool WriteSet(pid_t tid, std::uint64_t note, T set) {
  iovec content{&set, sizeof set};
  return ptrace(PTRACE_SETREGSET, tid, note, &content) == 0;
}

// The kernel keeps a copy of a call's first argument, which /proc shows while the thread is marked
// as in a call. Kernels with the change "arm64: ptrace: Keep 'orig_x0' in-sync with x0 on syscall
// entry" overwrite the copy too when the mark is set.
std::optional<std::uint64_t> KernelsFirstArgument(pid_t tid, int syscall) {
  WriteSet(tid, NT_ARM_SYSTEM_CALL, syscall);
  const std::optional<BlockedCall> call = ReadBlockedCall(tid);
  WriteSet(tid, NT_ARM_SYSTEM_CALL, -1);
  if (!call || call->number != syscall) return std::nullopt;
  return call->arguments[0];
}

// The code that a handler returns to has no unwind tables, or ones that skip a frame.
std::optional<FrameState> UnderSignalFrame(const Registers& frame, const AddressSpace& space) {
  if (space.read_word(frame.ProgramCounter()) != kSigreturn) return std::nullopt;
  const std::uint64_t saved =
      frame.StackPointer() + kProcessor.signal_context + offsetof(mcontext_t, regs);
  FrameState under{.interrupted = true};
  for (int number = 0; number <= kPc; ++number) {
    const std::optional<std::uint64_t> value = space.read_word(saved + (number * sizeof saved));
    if (!value) return std::nullopt;
    under.registers.Set(number, *value);
  }
  return under;
}

// For the vDSO, the stubs of the PLT, generated code and calls through a bad pointer. A function
// that calls others keeps a record of its caller's frame pointer and its own return address.
std::optional<FrameState> ByFrameRecord(const FrameState& frame, const AddressSpace& space) {
  const std::uint64_t record = frame.registers.Get(kFramePointer).value_or(0);
  const std::uint64_t link = WithoutSignature(frame.registers.Get(kLink).value_or(0));
  const std::uint64_t recorded_link = WithoutSignature(space.read_word(record + 8).value_or(0));
  FrameState outer{frame.registers};
  const bool has_no_record = frame.interrupted && link != recorded_link &&
                             space.code_at(link - 1) == AddressSpace::Code::kDescribed;
  if (has_no_record) {
    outer.registers.Set(kPc, link);
    return outer;
  }
  if (recorded_link == 0 || record < frame.registers.StackPointer()) return std::nullopt;
  const std::uint64_t outer_record = space.read_word(record).value_or(0);
  outer.registers.Set(kPc, recorded_link);
  outer.registers.Set(kFramePointer, outer_record);
  // GCC puts the record at the bottom of a frame, and Clang's tables do not ask where that is.
  outer.registers.Set(kSp, std::max(outer_record, record + 16));
  return outer;
}

}  // namespace

constexpr Processor kProcessor = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .syscall_size = sizeof kSvc,
    .stack_pointer = kSp,
    .program_counter = kPc,
    .signal_context = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext),
    .forgets_calls = true};

std::int64_t CommonFormOf(std::int64_t syscall) { return syscall; }

size_t Registers::SlotOf(int number) { return number; }

std::string Registers::NameOf(int number) {
  if (number < kSp) return "x" + std::to_string(number);
  return number == kSp ? "sp" : "pc";
}

std::optional<Registers> Registers::OfThread(pid_t tid) {
  Registers thread;
  if (!ReadSet(tid, NT_PRSTATUS, thread.slots_)) return std::nullopt;
  ReadSet(tid, NT_ARM_TLS, thread.thread_pointer_);
  ReadSet(tid, NT_ARM_SYSTEM_CALL, thread.syscall_);
  return thread;
}

void Registers::StoreInto(pid_t tid) const { WriteSet(tid, NT_PRSTATUS, slots_); }

Registers Registers::OfSignalFrame(const mcontext_t& context) {
  Registers registers;
  std::ranges::copy(context.regs, registers.slots_.begin());
  registers.slots_[kSp] = context.sp;
  registers.slots_[kPc] = context.pc;
  return registers;
}

std::uint64_t Registers::ThreadPointer() const { return thread_pointer_; }

SystemCall Registers::Call() const {
  SystemCall call{.number = syscall_, .result = static_cast<std::int64_t>(slots_[0])};
  std::copy_n(slots_.begin(), call.arguments.size(), call.arguments.begin());
  return call;
}

SystemCall Registers::InterruptedCall(pid_t tid) const {
  SystemCall call = Call();
  call.number = static_cast<int>(slots_[kCallNumber]);
  if (ReadValue<std::uint32_t>(tid, slots_[kPc]) == kSvc) {  // The kernel has stepped back.
    call.result = SystemCall::kRestartIfAsked;
    return call;
  }
  if (ReadValue<std::uint32_t>(tid, slots_[kPc] - sizeof kSvc) != kSvc) return {};
  call.arguments[0] = KernelsFirstArgument(tid, static_cast<int>(call.number)).value_or(slots_[0]);
  call.lacks_first_argument = call.arguments[0] == slots_[0];
  return call;
}

void Registers::SetResult(std::int64_t result) { slots_[0] = result; }

void Registers::Issue(const SystemCall& call) {
  std::ranges::copy(call.arguments, slots_.begin());
  slots_[kCallNumber] = call.number;
  slots_[kPc] -= sizeof kSvc;
}

void Registers::IssueCall(pid_t tid, std::uint64_t function, std::uint64_t argument,
                          std::uint64_t stack) {
  constexpr size_t kReturnAddress = 30;
  slots_[kSp] = stack & ~std::uint64_t{15};
  slots_[kReturnAddress] = 0;
  slots_[kPc] = function;
  slots_[0] = argument;
  StoreInto(tid);
}

void SkipSystemCall(pid_t tid) {
  const int none = -1;
  WriteSet(tid, NT_ARM_SYSTEM_CALL, none);
}

std::optional<FrameState> FrameOutside(const FrameState& frame, const AddressSpace& space) {
  if (auto under = UnderSignalFrame(frame.registers, space)) return under;
  const std::uint64_t address = frame.registers.ProgramCounter() - (frame.interrupted ? 0 : 1);
  if (space.code_at(address) == AddressSpace::Code::kDescribed) return std::nullopt;
  return ByFrameRecord(frame, space);
}

// The signature fills the bits above those of an address, and the first stack ends where they do.
std::uint64_t WithoutSignature(std::uint64_t word) {
  static const std::uint64_t kAddressBits = std::bit_ceil(getauxval(AT_RANDOM)) - 1;
  return word & kAddressBits;
}

// A frame tells of the thread's last bad access, however long ago, and of no other kind of fault.
std::optional<std::uint64_t> FaultAddressOf(const mcontext_t& context, int signal) {
  if (signal != SIGSEGV && signal != SIGBUS) return std::nullopt;
  _aarch64_ctx record{};
  for (size_t at = 0; at + sizeof record <= sizeof context.__reserved; at += record.size) {
    std::memcpy(&record, &context.__reserved[at], sizeof record);
    if (record.magic == ESR_MAGIC) return context.fault_address;
    if (record.size == 0) break;
  }
  return std::nullopt;
}

bool SetHardwareBreakpoint(pid_t tid, std::uint64_t address) {
  constexpr std::uint32_t kOnFourBytesInUserCode = (0xf << 5) | (2 << 1) | 1;
  // The kernel's user_hwdebug_state, up to its first breakpoint.
  const struct {
    std::uint64_t unused;
    std::uint64_t address;
    std::uint64_t control;
  } state = {0, address, address == 0 ? 0 : kOnFourBytesInUserCode};
  return WriteSet(tid, NT_ARM_HW_BREAK, state);
}

}  // namespace rankwatch

#endif
