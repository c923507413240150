#include "runner/verdict/gpu/gpu_evidence.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "runner/text/phrases.h"
#include "runner/verdict/gpu/gpu_faults.h"

namespace rankwatch {
namespace {

// CUDA reports a kernel's fault at some later call.
void AddPossibleLauncher(const GangRecord& gang, const Incident& root, pb::Finding& finding) {
  constexpr double kLongestKernelS = 10;
  const TestRecord* test = root.Tests().empty() ? nullptr : gang.Test(root.Tests()[0]);
  if (!test || root.process.pid() != gang.Worker(root.worker).start.pid() ||
      Seconds(root.time - test->started) > kLongestKernelS)
    return;
  if (const std::string before = gang.TestAt(test->started - 1);
      !before.empty() && before != root.Tests()[0])
    finding.add_evidence("a kernel that " + before +
                         " left running may have been the one to fault");
}

// Who had the memory that the process lacked.
void AddOtherHolders(const GangRecord& gang, const Incident& root, const pb::GpuMemory& fullest,
                     pb::Finding& finding) {
  constexpr std::uint64_t kLeastShare = 10;
  const std::uint64_t least = fullest.total_bytes() / kLeastShare;
  std::uint64_t unowned = fullest.history().rbegin()->device_bytes();
  for (const pb::GpuMemory& memory : finding.gpu_memory()) {
    if (memory.gpu() != fullest.gpu() || memory.history().empty()) continue;
    const std::uint64_t bytes = memory.history().rbegin()->process_bytes();
    unowned -= std::min(unowned, bytes);
    for (const auto& [key, event] : gang.left_behind) {
      const pb::Leftover& left = event.left_behind().leftover();
      const std::uint64_t held =
          left.kind() == pb::Leftover::process ? bytes
          : left.kind() == pb::Leftover::gpu_memory && left.pid() == root.process.pid()
              ? std::min(bytes, left.bytes())
              : 0;
      if (key.first != root.worker || left.pid() != memory.pid() || event.time_ns() > root.time ||
          held < least)
        continue;
      finding.add_evidence(fmt::format("{} in pid {} was left by {}", BytesPhrase(held), left.pid(),
                                       event.left_behind().test()));
      if (left.kind() == pb::Leftover::process)
        finding.set_earlier_test(event.left_behind().test());
    }
  }
  if (unowned >= least && fullest.pid() != 0)
    finding.add_evidence(BytesPhrase(unowned) +
                         " was held outside this worker, by another job or rank");
}

}  // namespace

void AddGpuFault(const GangRecord& gang, const Incident& root, pb::Finding& finding) {
  finding.set_kernel(root.kernel);
  *finding.mutable_device_stack() = root.device_stack;
  if (finding.cause() == pb::Cause::gpu_fault && root.kernel.empty())
    AddPossibleLauncher(gang, root, finding);
  if (finding.rank() == kUnknownRank) {
    finding.set_summary(fmt::format("one of {} on {} {}",
                                    RanksPhrase(RanksOnGpusOf(gang, root.worker)), finding.host(),
                                    root.diagnosis.predicate));
    finding.add_evidence("NVML's pids are not those of this namespace, so the rank is not known");
  }
}

// Of each process and GPU, the history that was recorded soonest after the incident.
void AddGpuMemory(const GangRecord& gang, const Incident& root, pb::Finding& finding) {
  std::map<std::tuple<bool, int, std::string>, const pb::Event*> nearest;
  const auto distance = [&](const pb::Event* event) {
    return std::abs(event->time_ns() - root.time);
  };
  const TestChain& tests = root.Tests();
  for (const pb::Event& event :
       gang.evidence.DuringAny({tests.empty() || !gang.Test(tests[0]) ? "" : tests[0]})) {
    const pb::GpuMemory& memory = event.gpu_memory();
    if (!event.has_gpu_memory() || event.worker() != root.worker) continue;
    const pb::Event*& best = nearest[{memory.pid() != finding.pid(), memory.pid(), memory.gpu()}];
    if (!best || distance(&event) < distance(best)) best = &event;
  }
  const bool has_peers = RanksOnGpusOf(gang, root.worker).size() > 1;
  std::vector<std::string> of_any_rank;
  for (const auto& [key, event] : nearest) {
    const pb::GpuMemory& memory = event->gpu_memory();
    if (memory.pid() != 0 || !has_peers || finding.rank() == kUnknownRank) {
      *finding.add_gpu_memory() = memory;
    } else if (!memory.history().empty()) {
      of_any_rank.push_back(fmt::format("GPU {} had {} of {} in use", memory.index(),
                                        BytesPhrase(memory.history().rbegin()->device_bytes()),
                                        BytesPhrase(memory.total_bytes())));
    }
  }
  if (finding.cause() != pb::Cause::gpu_oom) return;
  if (!of_any_rank.empty()) {
    finding.add_evidence(
        fmt::format("{}; NVML could not tell by which rank", fmt::join(of_any_rank, ", ")));
  }
  const auto fullness = [](const pb::GpuMemory& memory) {
    return memory.history().empty() ? 0 : memory.history().rbegin()->device_bytes();
  };
  const auto fullest = std::ranges::max_element(finding.gpu_memory(), {}, fullness);
  if (fullest == finding.gpu_memory().end() || fullest->history().empty()) return;
  finding.add_evidence(fmt::format("GPU {} had {} of {} in use, {} by {}", fullest->index(),
                                   BytesPhrase(fullness(*fullest)),
                                   BytesPhrase(fullest->total_bytes()),
                                   BytesPhrase(fullest->history().rbegin()->process_bytes()),
                                   fullest->pid() == 0 ? "processes that NVML could not name"
                                                       : fmt::format("pid {}", fullest->pid())));
  AddOtherHolders(gang, root, *fullest, finding);
}

std::vector<std::string> GpuNotes(const GangRecord& gang) {
  std::vector<std::string> notes;
  for (const BrokenGpu& gpu : BrokenGpusOf(gang))
    notes.push_back(fmt::format("GPU {} on {} ({}) had {}, and was reserved for no further test.",
                                gpu.index, gpu.host, gpu.uuid, gpu.reason));
  for (const pb::Event& event : gang.evidence) {
    const pb::GpuRelease& release = event.gpu_release();
    if (release.still_used_bytes() == 0) continue;
    notes.push_back(
        fmt::format("GPU {} on {} still had {} in use {} after a worker of {} had ended, and was "
                    "given out again.",
                    release.index(), gang.Worker(event.worker()).start.host(),
                    BytesPhrase(release.still_used_bytes()), SecondsPhrase(release.waited_s()),
                    gang.start.entry()));
  }
  return notes;
}

bool NeedsCudaDump(const pb::Finding& finding) {
  return finding.cause() == pb::Cause::gpu_fault ||
         (finding.cause() == pb::Cause::hang && CudaEntry(finding.native_stack()));
}

}  // namespace rankwatch
