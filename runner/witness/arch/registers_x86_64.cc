#ifdef __x86_64__

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "runner/os/proc.h"
#include "runner/witness/arch/registers.h"

namespace rankwatch {
namespace {

// In the order of user_regs_struct.
// clang-format off
enum Slot : std::uint8_t {
  kR15, kR14, kR13, kR12, kRbp, kRbx, kR11, kR10, kR9, kR8, kRax, kRcx, kRdx, kRsi, kRdi,
  kOrigRax, kRip, kCs, kFlags, kRsp, kSs, kFsBase,
};
// clang-format on
static_assert(kFsBase * sizeof(std::uint64_t) == offsetof(user_regs_struct, fs_base));

struct General {
  const char* name;
  Slot slot;
  int in_signal_frame;
};

// In DWARF order.
constexpr std::array<General, 17> kGeneral = {{
    {"rax", kRax, REG_RAX},
    {"rdx", kRdx, REG_RDX},
    {"rcx", kRcx, REG_RCX},
    {"rbx", kRbx, REG_RBX},
    {"rsi", kRsi, REG_RSI},
    {"rdi", kRdi, REG_RDI},
    {"rbp", kRbp, REG_RBP},
    {"rsp", kRsp, REG_RSP},
    {"r8", kR8, REG_R8},
    {"r9", kR9, REG_R9},
    {"r10", kR10, REG_R10},
    {"r11", kR11, REG_R11},
    {"r12", kR12, REG_R12},
    {"r13", kR13, REG_R13},
    {"r14", kR14, REG_R14},
    {"r15", kR15, REG_R15},
    {"rip", kRip, REG_RIP},
}};

constexpr std::array kArguments = {kRdi, kRsi, kRdx, kR10, kR8, kR9};

bool SetDebugRegister(pid_t tid, size_t index, std::uint64_t value) {
  return ptrace(PTRACE_POKEUSER, tid, offsetof(user, u_debugreg) + (index * 8), value) == 0;
}

}  // namespace

constexpr Processor kProcessor = {.name = "x86-64",
                                  .elf_machine = EM_X86_64,
                                  .syscall_size = 2,
                                  .stack_pointer = 7,
                                  .program_counter = 16,
                                  .signal_context = offsetof(ucontext_t, uc_mcontext),
                                  .forgets_calls = false};

std::int64_t CommonFormOf(std::int64_t syscall) {
  switch (syscall) {
    case SYS_poll:
      return SYS_ppoll;
    case SYS_select:
      return SYS_pselect6;
    case SYS_epoll_wait:
      return SYS_epoll_pwait;
    case SYS_pause:
      return SYS_nanosleep;
    default:
      return syscall;
  }
}

size_t Registers::SlotOf(int number) { return kGeneral.at(number).slot; }

std::string Registers::NameOf(int number) { return kGeneral.at(number).name; }

std::optional<Registers> Registers::OfThread(pid_t tid) {
  Registers registers;
  if (ptrace(PTRACE_GETREGS, tid, nullptr, registers.slots_.data()) != 0) return std::nullopt;
  return registers;
}

void Registers::StoreInto(pid_t tid) const { ptrace(PTRACE_SETREGS, tid, nullptr, slots_.data()); }

Registers Registers::OfSignalFrame(const mcontext_t& context) {
  Registers registers;
  for (const General& general : kGeneral) {
    registers.slots_[general.slot] = context.gregs[general.in_signal_frame];
  }
  return registers;
}

std::uint64_t Registers::ThreadPointer() const { return slots_[kFsBase]; }

SystemCall Registers::Call() const {
  constexpr unsigned k64BitCode = 0x33;  // A 32-bit program numbers its calls otherwise.
  if (slots_[kCs] != k64BitCode) return {};
  SystemCall call{.number = static_cast<std::int64_t>(slots_[kOrigRax]),
                  .result = static_cast<std::int64_t>(slots_[kRax])};
  for (size_t index = 0; const Slot slot : kArguments) call.arguments[index++] = slots_[slot];
  return call;
}

SystemCall Registers::InterruptedCall(pid_t /*tid*/) const { return Call(); }

void Registers::SetResult(std::int64_t result) { slots_[kRax] = result; }

void Registers::Issue(const SystemCall& call) {
  for (size_t index = 0; const Slot slot : kArguments) slots_[slot] = call.arguments[index++];
  slots_[kRax] = slots_[kOrigRax] = call.number;
  slots_[kRip] -= kProcessor.syscall_size;
}

void Registers::IssueCall(pid_t tid, std::uint64_t function, std::uint64_t argument,
                          std::uint64_t stack) {
  slots_[kRsp] = (stack & ~std::uint64_t{15}) - sizeof stack;
  WriteMemory(tid, slots_[kRsp], std::string(sizeof stack, '\0'));
  slots_[kRip] = function;
  slots_[kRdi] = argument;
  slots_[kOrigRax] = -1;  // Or the kernel would restart the call that was interrupted.
  StoreInto(tid);
}

void SkipSystemCall(pid_t tid) { ptrace(PTRACE_POKEUSER, tid, offsetof(user, regs.orig_rax), -1L); }

// A call through a bad pointer, and the C library's clone(), leave nothing to unwind by but the
// return address on top of the stack. It is believed if it leads to better known code.
std::optional<FrameState> FrameOutside(const FrameState& frame, const AddressSpace& space) {
  if (!frame.interrupted) return std::nullopt;
  const AddressSpace::Code here = space.code_at(frame.registers.ProgramCounter());
  if (here == AddressSpace::Code::kDescribed) return std::nullopt;
  const std::optional<std::uint64_t> caller = space.read_word(frame.registers.StackPointer());
  if (!caller || space.code_at(*caller - 1) <= here) return std::nullopt;
  FrameState outer{frame.registers};
  outer.registers.Set(kProcessor.program_counter, *caller);
  outer.registers.Set(kProcessor.stack_pointer, frame.registers.StackPointer() + sizeof *caller);
  return outer;
}

std::uint64_t WithoutSignature(std::uint64_t word) { return word; }

std::optional<std::uint64_t> FaultAddressOf(const mcontext_t& context, int /*signal*/) {
  constexpr int kPageFault = 14;
  // The trap number is that of the thread's last fault, however long ago, so it counts only if this
  // frame's flags say that an instruction is to be resumed.
  constexpr int kResumeFlag = 1 << 16;
  if (!(context.gregs[REG_EFL] & kResumeFlag)) return std::nullopt;
  return context.gregs[context.gregs[REG_TRAPNO] == kPageFault ? REG_CR2 : REG_RIP];
}

bool SetHardwareBreakpoint(pid_t tid, std::uint64_t address) {
  constexpr size_t kControl = 7;
  if (address == 0) return SetDebugRegister(tid, kControl, 0);
  return SetDebugRegister(tid, 0, address) && SetDebugRegister(tid, kControl, 1);
}

}  // namespace rankwatch

#endif
