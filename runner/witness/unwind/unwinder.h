#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "proto/process.pb.h"
#include "runner/stack/frames.h"
#include "runner/witness/arch/registers.h"

struct Dwfl;
struct Elf;

namespace rankwatch {

// The native stacks of one process or core file, through libdw.
class Unwinder {
 public:
  // One physical frame.
  struct Step {
    std::uint64_t program_counter = 0;
    std::uint64_t stack_pointer = 0;
    bool interrupted = false;  // Innermost, or under a signal frame: not a return address.
  };

  using WordReader = std::function<std::optional<std::uint64_t>(std::uint64_t address)>;

  // `tid` is any thread that still has the process's memory.
  explicit Unwinder(pid_t tid);
  Unwinder(Elf* core, WordReader read);
  ~Unwinder();
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;

  // From any registers whose stack is still in memory. Innermost first, and never empty. There is
  // one step more than kMostFramesKept when the stack goes on.
  std::vector<Step> Unwind(const Registers& registers);

  // Adds the frames of `steps` to `stack`, several for one step where functions were inlined, and
  // marks a cut. Returns the address that each of them returns to, or 0.
  std::vector<std::uint64_t> Name(const std::vector<Step>& steps, Stack& stack);

  std::vector<pb::Module> Modules();

  // Of a variable of the C library, such as __environ.
  std::optional<std::uint64_t> CLibraryAddress(std::string_view symbol);
  // Of a function of Python's interpreter.
  std::optional<std::uint64_t> PythonAddress(std::string_view symbol);

 private:
  struct Callbacks;

  void Attach(Elf* machine, pid_t pid);

  Dwfl* dwfl_;
  AddressSpace space_;
  // Of the walk in progress.
  std::vector<Step> steps_;
  std::optional<FrameState> next_start_;
};

}  // namespace rankwatch
