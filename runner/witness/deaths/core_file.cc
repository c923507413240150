#include "runner/witness/deaths/core_file.h"

#include <sstream>

#include "runner/os/signals.h"
#include "runner/stack/depth.h"
#include "runner/stack/frames.h"
#include "runner/text/input_error.h"
#include "runner/text/utf8.h"
#include "runner/witness/deaths/signal_record.h"
#include "runner/witness/unwind/core_image.h"
#include "runner/witness/unwind/py_spy.h"
#include "runner/witness/unwind/unwinder.h"

namespace rankwatch {
namespace {

// Handlers such as Python's raise a fault again, and the core then tells of that second signal. The
// first one's registers are in its signal frame, the outermost one that a fault made.
Registers RewindToFirstFault(const CoreImage& core, Unwinder& unwinder, Registers registers,
                             pb::Signal& signal) {
  const std::vector<Unwinder::Step> steps = unwinder.Unwind(registers);
  for (size_t index = 0; index + 1 < steps.size(); ++index) {
    const auto context =
        core.Read<mcontext_t>(steps[index].stack_pointer + kProcessor.signal_context);
    if (!context || !steps[index + 1].interrupted) continue;
    const Registers interrupted = Registers::OfSignalFrame(*context);
    if (interrupted.ProgramCounter() != steps[index + 1].program_counter) continue;
    const std::optional<std::uint64_t> address = FaultAddressOf(*context, core.Signal().si_signo);
    // Only the frame of a handler with SA_SIGINFO names its signal, so an abort() in a fault's
    // handler stays an abort, and its stack shows the rest.
    if (address && signal.name() == "SIGABRT") continue;
    registers = interrupted;
    if (address) {
      signal.set_origin(pb::Signal::FAULT);
      signal.set_address(*address);
      signal.clear_sender();
    }
  }
  return registers;
}

pb::Signal SignalOf(const CoreImage& core) {
  const siginfo_t& info = core.Signal();
  pb::Signal signal;
  signal.set_name(SignalName(info.si_signo));
  signal.set_code(info.si_code);
  signal.set_tid(core.Threads().front().status.pr_pid);
  signal.set_origin(OriginOf(info, core.Process().pr_pid));
  if (signal.origin() == pb::Signal::FAULT) {
    signal.set_address(reinterpret_cast<std::uint64_t>(info.si_addr));
  } else if (signal.origin() != pb::Signal::KERNEL) {
    signal.mutable_sender()->set_pid(info.si_pid);
  }
  return signal;
}

void AddProcess(const CoreImage& core, Unwinder& unwinder, pb::Process& process) {
  process.set_pid(core.Process().pr_pid);
  const auto& arguments = core.Process().pr_psargs;
  std::istringstream words(std::string(arguments, strnlen(arguments, sizeof arguments)));
  for (std::string word; words >> word;) process.add_command(ValidText(word));
  for (pb::Module& module : unwinder.Modules()) *process.add_modules() = std::move(module);
  for (const MapsLine& line : core.Maps()) {
    process.mutable_memory()->set_virtual_bytes(process.memory().virtual_bytes() + line.end -
                                                line.start);
  }
  if (!core.Whole()) process.add_missing("the core file is cut short, so stacks may be too");
}

}  // namespace

std::optional<CoreHeading> ReadCoreHeading(const std::filesystem::path& path) {
  try {
    const CoreImage core(path);
    return CoreHeading{core.Process().pr_pid, core.Whole()};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

pb::Ending ReadCore(const std::filesystem::path& path) {
  const CoreImage core(path);
  Unwinder unwinder(core.File(),
                    [&](std::uint64_t address) { return core.Read<std::uint64_t>(address); });
  pb::Ending ending;
  ending.set_traced(true);
  ending.set_core_file(ValidText(path.string()));
  ending.set_tid(core.Threads().front().status.pr_pid);
  if (core.Signal().si_signo > 0 && core.Signal().si_signo < NSIG) {
    *ending.mutable_signal() = SignalOf(core);
    ending.set_fatal_signal(ending.signal().name());
  }
  pb::Process& process = *ending.mutable_process();
  AddProcess(core, unwinder, process);
  for (const auto& [status, thread_pointer] : core.Threads()) {
    if (process.threads_size() == kMostThreadsKept) break;
    Registers registers = Registers::OfCore(status, thread_pointer);
    pb::Thread& thread = *process.add_threads();
    thread.set_tid(status.pr_pid);
    thread.set_thread_pointer(registers.ThreadPointer());
    if (thread.tid() == ending.tid()) {
      pb::Signal& signal = *ending.mutable_signal();
      registers = RewindToFirstFault(core, unwinder, registers, signal);
      registers.Describe(*signal.mutable_registers());
      signal.set_stack_pointer(registers.StackPointer());
      if (signal.origin() == pb::Signal::FAULT) PlaceFault(core.Maps(), signal);
    }
    unwinder.Name(unwinder.Unwind(registers), *thread.mutable_native_stack());
  }
  MarkThreadsCut(core.Threads().size(), process);
  if (const std::optional<PySpy> py_spy = PySpy::Find(); py_spy && RunsPython(process)) {
    AddPythonStacks(py_spy->DumpCore(path), process);
  }
  return ending;
}

}  // namespace rankwatch
