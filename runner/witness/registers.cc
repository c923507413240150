#include "runner/witness/registers.h"

#include <sys/ptrace.h>

#include <array>
#include <cstddef>
#include <cstring>

#ifndef __x86_64__
#error "rankwatch's witness supports only x86-64"
#endif

namespace rankwatch {
namespace {

using Raw = user_regs_struct;

struct General {
  const char* name;
  decltype(&Raw::rax) field;
  int in_signal_frame;
};

// In DWARF order.
constexpr std::array<General, 17> kGeneral = {{
    {"rax", &Raw::rax, REG_RAX},
    {"rdx", &Raw::rdx, REG_RDX},
    {"rcx", &Raw::rcx, REG_RCX},
    {"rbx", &Raw::rbx, REG_RBX},
    {"rsi", &Raw::rsi, REG_RSI},
    {"rdi", &Raw::rdi, REG_RDI},
    {"rbp", &Raw::rbp, REG_RBP},
    {"rsp", &Raw::rsp, REG_RSP},
    {"r8", &Raw::r8, REG_R8},
    {"r9", &Raw::r9, REG_R9},
    {"r10", &Raw::r10, REG_R10},
    {"r11", &Raw::r11, REG_R11},
    {"r12", &Raw::r12, REG_R12},
    {"r13", &Raw::r13, REG_R13},
    {"r14", &Raw::r14, REG_R14},
    {"r15", &Raw::r15, REG_R15},
    {"rip", &Raw::rip, REG_RIP},
}};

constexpr std::array kArguments = {&Raw::rdi, &Raw::rsi, &Raw::rdx, &Raw::r10, &Raw::r8, &Raw::r9};

bool SetDebugRegister(pid_t tid, size_t index, std::uint64_t value) {
  return ptrace(PTRACE_POKEUSER, tid, offsetof(user, u_debugreg) + (index * 8), value) == 0;
}

}  // namespace

std::optional<Registers> Registers::OfThread(pid_t tid) {
  Registers registers;
  if (ptrace(PTRACE_GETREGS, tid, nullptr, &registers.raw_) != 0) return std::nullopt;
  return registers;
}

Registers Registers::OfCore(const elf_prstatus& status) {
  Registers registers;
  static_assert(sizeof registers.raw_ == sizeof status.pr_reg);
  std::memcpy(&registers.raw_, &status.pr_reg, sizeof registers.raw_);
  return registers;
}

Registers Registers::OfSignalFrame(const mcontext_t& context) {
  Registers registers;
  for (const General& general : kGeneral) {
    registers.raw_.*general.field = context.gregs[general.in_signal_frame];
  }
  return registers;
}

Registers Registers::Only(std::uint64_t program_counter, std::uint64_t stack_pointer) {
  Registers registers;
  registers.raw_.rip = program_counter;
  registers.raw_.rsp = stack_pointer;
  registers.complete_ = false;
  return registers;
}

void Registers::StoreInto(pid_t tid) const { ptrace(PTRACE_SETREGS, tid, nullptr, &raw_); }

std::int64_t Registers::Syscall() const {
  constexpr unsigned k64BitCode = 0x33;  // A 32-bit program numbers its calls otherwise.
  return raw_.cs == k64BitCode ? static_cast<std::int64_t>(raw_.orig_rax) : -1;
}

std::uint64_t Registers::Argument(int index) const { return raw_.*kArguments.at(index); }

void Registers::SetArgument(int index, std::uint64_t value) { raw_.*kArguments.at(index) = value; }

void Registers::RepeatSyscall() {
  raw_.rax = raw_.orig_rax;
  raw_.rip -= kSyscallSize;
}

Registers Registers::AfterReturnTo(std::uint64_t address) const {
  Registers caller = *this;
  caller.raw_.rip = address;
  caller.raw_.rsp += sizeof address;
  return caller;
}

std::vector<std::pair<int, std::uint64_t>> Registers::ForUnwinding() const {
  std::vector<std::pair<int, std::uint64_t>> known;
  for (int number = 0; const General& general : kGeneral) {
    if (complete_ || general.field == &Raw::rip || general.field == &Raw::rsp) {
      known.emplace_back(number, raw_.*general.field);
    }
    ++number;
  }
  return known;
}

void Registers::Describe(google::protobuf::RepeatedPtrField<pb::Register>& out) const {
  for (const auto& [number, value] : ForUnwinding()) {
    pb::Register& described = *out.Add();
    described.set_name(kGeneral.at(number).name);
    described.set_value(value);
  }
}

std::optional<std::uint64_t> FaultAddressOf(const mcontext_t& context) {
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
