// All that depends on the processor. Only x86-64 is covered.
#pragma once

#include <sys/procfs.h>
#include <sys/types.h>
#include <sys/ucontext.h>
#include <sys/user.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "proto/process.pb.h"

namespace rankwatch {

// One thread's general registers.
class Registers {
 public:
  // The size of the instruction that enters the kernel.
  static constexpr int kSyscallSize = 2;

  // Of a thread in a ptrace stop; empty otherwise.
  static std::optional<Registers> OfThread(pid_t tid);
  static Registers OfCore(const elf_prstatus& status);
  static Registers OfSignalFrame(const mcontext_t& context);
  // All that /proc tells of a thread that is not traced.
  static Registers Only(std::uint64_t program_counter, std::uint64_t stack_pointer);

  void StoreInto(pid_t tid) const;

  std::uint64_t ProgramCounter() const { return raw_.rip; }
  std::uint64_t StackPointer() const { return raw_.rsp; }
  std::uint64_t ThreadPointer() const { return raw_.fs_base; }

  // Of the system call that the thread is in or leaving; the number is -1 when there is none.
  std::int64_t Syscall() const;
  void SetSyscall(std::int64_t number) { raw_.orig_rax = number; }
  std::int64_t Result() const { return static_cast<std::int64_t>(raw_.rax); }
  void SetResult(std::int64_t result) { raw_.rax = result; }
  std::uint64_t Argument(int index) const;
  void SetArgument(int index, std::uint64_t value);
  // Makes the thread issue that system call again.
  void RepeatSyscall();

  // As they were in the caller, for a thread that has just made a call: the return address is then
  // the word at the stack pointer.
  Registers AfterReturnTo(std::uint64_t address) const;

  // Those that are known, by their DWARF numbers.
  std::vector<std::pair<int, std::uint64_t>> ForUnwinding() const;
  static constexpr int kDwarfStackPointer = 7;

  void Describe(google::protobuf::RepeatedPtrField<pb::Register>& out) const;

 private:
  user_regs_struct raw_{};
  bool complete_ = true;
};

// The address of the fault that a signal frame was made for; empty when no instruction faulted.
std::optional<std::uint64_t> FaultAddressOf(const mcontext_t& context);

// Makes a stopped thread take SIGTRAP at `address`; 0 removes that. False when it cannot be done.
bool SetHardwareBreakpoint(pid_t tid, std::uint64_t address);

}  // namespace rankwatch
