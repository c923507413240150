#include "runner/verdict/causes/core_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "runner/text/phrases.h"
#include "runner/verdict/causes/diagnosis.h"

namespace rankwatch {
namespace {

// Wheels bring their own copies, often renamed as in libnccl-1a2b3c4d.so.2.
void WarnOfCopies(const char* library, const char* name, pb::CoreSummary& core) {
  const RE2 pattern(fmt::format(R"({}(-[0-9a-f]{{8}})?\.so.*)", library));
  std::set<std::string> paths;
  for (const pb::Module& module : core.modules()) {
    if (RE2::FullMatch(std::string(BaseName(module.path())), pattern)) paths.insert(module.path());
  }
  if (paths.size() < 2) return;
  core.add_warnings(
      fmt::format("{} copies of {} are loaded: {}", paths.size(), name, fmt::join(paths, ", ")));
}

}  // namespace

pb::CoreSummary SummarizeProcess(const pb::Process& process, int tid) {
  pb::CoreSummary core;
  core.set_pid(process.pid());
  core.set_tid(tid);
  *core.mutable_command() = process.command();
  *core.mutable_modules() = process.modules();
  *core.mutable_memory() = process.memory();
  core.mutable_memory()->set_peak_resident_bytes(PeakResidentBytes(process.memory()));
  for (const bool blamed : {true, false}) {
    for (const pb::Thread& thread : process.threads()) {
      if ((thread.tid() == tid) == blamed) *core.add_threads() = thread;
    }
  }
  WarnOfCopies("libnccl", "NCCL", core);
  WarnOfCopies("libcudart", "the CUDA runtime", core);
  return core;
}

pb::CoreSummary SummarizeCore(const pb::Ending& ending) {
  pb::CoreSummary core = SummarizeProcess(ending.process(), ending.tid());
  const pb::Signal& signal = ending.signal();
  core.set_signal(signal.name());
  if (signal.origin() == pb::Signal::FAULT)
    core.set_address(fmt::format("{:#x}", signal.address()));
  core.set_address_meaning(AddressMeaning(signal));
  *core.mutable_registers() = signal.registers();
  core.set_file(ending.core_file());
  core.set_cause(Diagnose(ending).value_or(Diagnosis{}).cause);
  return core;
}

}  // namespace rankwatch
