// All that depends on the processor. registers_x86_64.cc and registers_aarch64.cc each fill it in.
#pragma once

#include <sys/procfs.h>
#include <sys/types.h>
#include <sys/ucontext.h>
#include <sys/user.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "proto/process.pb.h"

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "rankwatch's witness supports only x86-64 and aarch64"
#endif

namespace rankwatch {

struct Processor {
  const char* name;
  int elf_machine;
  int syscall_size;     // Of the instruction that enters the kernel.
  int stack_pointer;    // Its DWARF number.
  int program_counter;  // Likewise. It is the last of the general registers.
  // Where the mcontext_t lies above the stack pointer when a signal handler has returned.
  size_t signal_context;
  // Whether the kernel has settled, and forgotten, an interrupted system call before it stops a
  // thread for its tracer. A result that the tracer sets then restarts nothing.
  bool forgets_calls;
};
extern const Processor kProcessor;

struct SystemCall {
  // The kernel's own results, which only a tracer ever sees.
  static constexpr int kRestartIfAsked = -512;
  static constexpr int kRestartAlways = -513;
  static constexpr int kRestartUnlessHandled = -514;

  std::int64_t number = -1;  // -1 for none.
  std::array<std::uint64_t, 6> arguments{};
  std::int64_t result = 0;
  bool lacks_first_argument = false;  // The result has overwritten it.
};

// x86-64 has older forms of some calls that wait, such as poll for ppoll. Gives the number of the
// form that every processor has, whose leading arguments are the same.
std::int64_t CommonFormOf(std::int64_t syscall);

// One thread's general registers, or those of them that are known.
class Registers {
 public:
  using Slots = std::array<std::uint64_t, ELF_NGREG>;  // As NT_PRSTATUS has them.

  static Registers OfSlots(const Slots& slots) {
    Registers registers;
    registers.slots_ = slots;
    return registers;
  }
  // Of a thread in a ptrace stop; empty otherwise.
  static std::optional<Registers> OfThread(pid_t tid);
  // `thread_pointer` is from the thread's NT_ARM_TLS note, if it has one.
  static Registers OfCore(const elf_prstatus& status, std::uint64_t thread_pointer);
  static Registers OfSignalFrame(const mcontext_t& context);
  static Registers Only(std::uint64_t program_counter, std::uint64_t stack_pointer);

  void StoreInto(pid_t tid) const;
  const Slots& AsSlots() const { return slots_; }

  // By DWARF number.
  std::optional<std::uint64_t> Get(int number) const;
  void Set(int number, std::uint64_t value);

  std::uint64_t ProgramCounter() const { return Get(kProcessor.program_counter).value_or(0); }
  std::uint64_t StackPointer() const { return Get(kProcessor.stack_pointer).value_or(0); }
  // The thread's pthread_t on x86-64, and the end of what that points to on aarch64.
  std::uint64_t ThreadPointer() const;

  // The call that the thread stands in, at a system call stop or an exit stop. Its first argument
  // and its result may share a register.
  SystemCall Call() const;

  // The call that thread `tid` is leaving, at a stop for a signal or for PTRACE_INTERRUPT. Where
  // the kernel forgets calls this goes by the instructions at the program counter, and so cannot
  // tell a call that has just ended from one to whose end a signal handler has just returned.
  SystemCall InterruptedCall(pid_t tid) const;

  void SetResult(std::int64_t result);
  // Makes a thread that is leaving a system call issue `call` from the same place.
  void Issue(const SystemCall& call);
  // Makes the thread call `function`, with the stack below `stack` and 0 to return to.
  void IssueCall(pid_t tid, std::uint64_t function, std::uint64_t argument, std::uint64_t stack);

  void Describe(google::protobuf::RepeatedPtrField<pb::Register>& out) const;

 private:
  static size_t SlotOf(int number);
  static std::string NameOf(int number);

  Slots slots_{};
  std::uint64_t known_ = ~std::uint64_t{0};  // A bit for each DWARF number.
  // These two are not among aarch64's slots.
  [[maybe_unused]] std::uint64_t thread_pointer_ = 0;
  [[maybe_unused]] int syscall_ = -1;
};

// The memory of a process or a core file.
struct AddressSpace {
  enum class Code { kNone, kBare, kDescribed };  // In no module; in one; with unwind tables.

  std::function<std::optional<std::uint64_t>(std::uint64_t address)> read_word;
  std::function<Code(std::uint64_t address)> code_at;
};

struct FrameState {
  Registers registers;
  bool interrupted = false;  // Its program counter is not a return address.
};

// The frame outside `frame`, where libdw would not find it; empty where libdw is to go on.
std::optional<FrameState> FrameOutside(const FrameState& frame, const AddressSpace& space);

// A word of a stack without what pointer authentication puts in a return address.
std::uint64_t WithoutSignature(std::uint64_t word);

// The address of the fault that a signal frame was made for, in a process that died of `signal`.
// Empty when the frame does not show that an instruction faulted.
std::optional<std::uint64_t> FaultAddressOf(const mcontext_t& context, int signal);

// For a thread that is stopped as it enters a system call, which is then not carried out.
void SkipSystemCall(pid_t tid);

// Makes a stopped thread take SIGTRAP at `address`; 0 removes that. False when it cannot be done.
bool SetHardwareBreakpoint(pid_t tid, std::uint64_t address);

}  // namespace rankwatch
