#include "runner/witness/unwind/unwinder.h"

#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <utility>

#include "runner/os/proc.h"
#include "runner/stack/depth.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"
#include "runner/witness/unwind/symbols.h"

namespace rankwatch {
namespace {

std::vector<Dwfl_Module*> ModulesOf(Dwfl* dwfl) {
  std::vector<Dwfl_Module*> modules;
  const auto collect = [](Dwfl_Module* module, void**, const char*, Dwarf_Addr, void* out) -> int {
    static_cast<std::vector<Dwfl_Module*>*>(out)->push_back(module);
    return DWARF_CB_OK;
  };
  dwfl_getmodules(dwfl, collect, &modules, 0);
  return modules;
}

bool HasRuleFor(Dwarf_CFI* tables, Dwarf_Addr address) {
  Dwarf_Frame* rule = nullptr;
  const bool found = tables && dwarf_cfi_addrframe(tables, address, &rule) == 0;
  std::free(rule);
  return found;
}

AddressSpace::Code CodeAt(Dwfl* dwfl, Dwarf_Addr address) {
  Dwfl_Module* module = dwfl_addrmodule(dwfl, address);
  if (!module) return AddressSpace::Code::kNone;
  for (const auto tables_of : {dwfl_module_eh_cfi, dwfl_module_dwarf_cfi}) {
    Dwarf_Addr bias = 0;
    Dwarf_CFI* tables = tables_of(module, &bias);
    if (HasRuleFor(tables, address - bias)) return AddressSpace::Code::kDescribed;
  }
  return AddressSpace::Code::kBare;
}

// A return address may already belong to the next line, or the next function.
std::uint64_t InstructionOf(std::uint64_t program_counter, bool interrupted) {
  return program_counter - (interrupted ? 0 : 1);
}

}  // namespace

// libdw is shown one thread, whose registers are those of `next_start_`. It is stopped and started
// again at each frame that it would not find by itself.
struct Unwinder::Callbacks {
  static constexpr pid_t kThread = 1;

  static pid_t NextThread(Dwfl* /*dwfl*/, void* self, void** thread) {
    return std::exchange(*thread, self) ? 0 : kThread;
  }

  static bool ReadWord(Dwfl* /*dwfl*/, Dwarf_Addr address, Dwarf_Word* word, void* self) {
    const std::optional<std::uint64_t> value =
        static_cast<Unwinder*>(self)->space_.read_word(address);
    *word = WithoutSignature(value.value_or(0));
    return value.has_value();
  }

  static bool SetRegisters(Dwfl_Thread* thread, void* self) {
    const FrameState start = static_cast<Unwinder*>(self)->next_start_.value_or(FrameState{});
    for (int number = 0; number <= kProcessor.program_counter; ++number) {
      const std::optional<std::uint64_t> value = start.registers.Get(number);
      const Dwarf_Word word = WithoutSignature(value.value_or(0));
      if (value) dwfl_thread_state_registers(thread, number, 1, &word);
    }
    dwfl_thread_state_register_pc(
        thread, InstructionOf(start.registers.ProgramCounter(), start.interrupted));
    return true;
  }

  static int AddStep(Dwfl_Frame* found, void* self) {
    Unwinder& unwinder = *static_cast<Unwinder*>(self);
    std::optional<FrameState> frame = std::exchange(unwinder.next_start_, std::nullopt);
    if (!frame) frame = StateOf(found);
    if (!frame) return DWARF_CB_ABORT;
    unwinder.steps_.push_back(
        {frame->registers.ProgramCounter(), frame->registers.StackPointer(), frame->interrupted});
    if (unwinder.steps_.size() > kMostFramesKept) return DWARF_CB_ABORT;
    unwinder.next_start_ = FrameOutside(*frame, unwinder.space_);
    return unwinder.next_start_ ? DWARF_CB_ABORT : DWARF_CB_OK;
  }

  static std::optional<FrameState> StateOf(Dwfl_Frame* found) {
    Dwarf_Word value = 0;
    FrameState frame;
    if (!dwfl_frame_pc(found, &value, &frame.interrupted)) return std::nullopt;
    frame.registers = Registers::Only(value, 0);
    for (int number = 0; number < kProcessor.program_counter; ++number) {
      if (dwfl_frame_reg(found, number, &value) == 0) frame.registers.Set(number, value);
    }
    return frame;
  }
};

Unwinder::Unwinder(pid_t tid)
    : space_{[tid](std::uint64_t address) { return ReadValue<std::uint64_t>(tid, address); }} {
  static constexpr Dwfl_Callbacks kFinders = {.find_elf = dwfl_linux_proc_find_elf,
                                              .find_debuginfo = dwfl_standard_find_debuginfo};
  dwfl_ = dwfl_begin(&kFinders);
  dwfl_linux_proc_report(dwfl_, tid);
  Attach(nullptr, tid);
}

Unwinder::Unwinder(Elf* core, WordReader read) : space_{std::move(read)} {
  static constexpr Dwfl_Callbacks kFinders = {.find_elf = dwfl_build_id_find_elf,
                                              .find_debuginfo = dwfl_standard_find_debuginfo};
  dwfl_ = dwfl_begin(&kFinders);
  dwfl_core_file_report(dwfl_, core, nullptr);
  Attach(core, Callbacks::kThread);
}

Unwinder::~Unwinder() { dwfl_end(dwfl_); }

void Unwinder::Attach(Elf* machine, pid_t pid) {
  static constexpr Dwfl_Thread_Callbacks kCallbacks = {
      .next_thread = Callbacks::NextThread,
      .memory_read = Callbacks::ReadWord,
      .set_initial_registers = Callbacks::SetRegisters};
  space_.code_at = std::bind_front(CodeAt, dwfl_);
  dwfl_report_end(dwfl_, nullptr, nullptr);
  dwfl_attach_state(dwfl_, machine, pid, &kCallbacks, this);
}

std::vector<Unwinder::Step> Unwinder::Unwind(const Registers& registers) {
  next_start_ = FrameState{registers, true};
  for (size_t before = 0; next_start_; before = steps_.size()) {
    dwfl_getthread_frames(dwfl_, Callbacks::kThread, Callbacks::AddStep, this);
    if (steps_.size() == before) break;
  }
  std::vector<Step> steps = std::exchange(steps_, {});
  if (steps.empty()) steps.push_back({registers.ProgramCounter(), registers.StackPointer(), true});
  // What lies in no module at the far end is a wrong guess, not a frame.
  while (steps.size() > 1 && !steps.back().interrupted &&
         !dwfl_addrmodule(dwfl_, steps.back().program_counter)) {
    steps.pop_back();
  }
  return steps;
}

std::vector<std::uint64_t> Unwinder::Name(const std::vector<Step>& steps, Stack& stack) {
  std::vector<std::uint64_t> returns_to;
  for (size_t index = 0; index < steps.size(); ++index) {
    const std::uint64_t address =
        InstructionOf(steps[index].program_counter, steps[index].interrupted);
    if (index == kMostFramesKept) {
      MarkCut(stack);
    } else {
      for (pb::Frame& frame : FramesAt(dwfl_addrmodule(dwfl_, address), address))
        *stack.Add() = std::move(frame);
    }
    returns_to.resize(stack.size(),
                      index + 1 < steps.size() ? steps[index + 1].program_counter : 0);
  }
  return returns_to;
}

std::vector<pb::Module> Unwinder::Modules() {
  std::vector<pb::Module> described;
  for (Dwfl_Module* module : ModulesOf(dwfl_)) {
    Dwarf_Addr bias = 0;
    const std::string path = PathOf(module);
    // Opening a device that the process has mapped could disturb it.
    if (path.starts_with("/dev/") || !dwfl_module_getelf(module, &bias)) continue;
    described.emplace_back().set_path(ValidText(path));
    described.back().set_build_id(BuildIdOf(module));
  }
  return described;
}

std::optional<std::uint64_t> Unwinder::CLibraryAddress(std::string_view symbol) {
  // A program that names the variable has the real one, and it comes before the C library.
  const std::vector<Dwfl_Module*> modules = ModulesOf(dwfl_);
  for (Dwfl_Module* module : modules) {
    if (module != modules.front() && !BaseName(PathOf(module)).starts_with("libc.so")) continue;
    if (const auto address = AddressOf(module, symbol)) return address;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> Unwinder::PythonAddress(std::string_view symbol) {
  for (Dwfl_Module* module : ModulesOf(dwfl_)) {
    if (!IsPythonModule(BaseName(PathOf(module)))) continue;
    if (const auto address = AddressOf(module, symbol)) return address;
  }
  return std::nullopt;
}

}  // namespace rankwatch
