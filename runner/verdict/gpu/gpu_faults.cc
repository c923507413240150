#include "runner/verdict/gpu/gpu_faults.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "runner/verdict/incidents/incident.h"

namespace rankwatch {
namespace {

// Follows each kill of a process whose kernels still run.
constexpr std::uint64_t kCleanUpXid = 45;

struct XidMeaning {
  enum Reach { kOneProcess, kWholeGpu, kNobody, kUnsure };
  const char* text;  // Null for an error that is not known here.
  Reach reach;
};

XidMeaning MeaningOf(const pb::GpuEvent& event) {
  using enum XidMeaning::Reach;
  static const std::map<std::uint64_t, XidMeaning> kXids = {
      {8, {"the GPU stopped processing", kOneProcess}},
      {13, {"an exception in a kernel", kOneProcess}},
      {31, {"a GPU memory page fault", kOneProcess}},
      {32, {"a corrupted command stream", kOneProcess}},
      {43, {"a fault that stopped its work", kOneProcess}},
      {48, {"a double-bit ECC error", kWholeGpu}},
      {62, {"a halted microcontroller", kWholeGpu}},
      {63, {"a memory row marked for remapping", kNobody}},
      {64, {"a failure to remap a memory row", kWholeGpu}},
      {74, {"an NVLink error", kWholeGpu}},
      {79, {"the GPU fell off the bus", kWholeGpu}},
      {92, {"a high rate of corrected ECC errors", kNobody}},
      {94, {"a contained ECC error", kOneProcess}},
      {95, {"an uncontained ECC error", kWholeGpu}},
      {109, {"a context switch that timed out", kOneProcess}},
      {119, {"a GSP timeout", kWholeGpu}},
      {120, {"a GSP error", kWholeGpu}},
      {121, {"a corrected error of the C2C link", kNobody}},
      {137, {"a fault of an access over NVLink", kOneProcess}},
      {140, {"an unrecovered ECC error", kWholeGpu}},
      {154, {"a need for recovery", kWholeGpu}},
      {158, {"a fatal timeout", kWholeGpu}},
      {167, {"a fatal PCIe timeout", kWholeGpu}},
      {171, {"an uncorrectable DRAM error", kWholeGpu}},
      {172, {"an uncorrectable SRAM error", kWholeGpu}},
      {173, {"an error of the C2C link", kWholeGpu}}};
  // The number does not tell whether one of these is fatal.
  if (event.kind() == pb::GpuEvent::xid && event.xid_code() >= 144 && event.xid_code() <= 150)
    return {"an NVLink error", kUnsure};
  if (event.kind() == pb::GpuEvent::corrected_ecc) return {"a corrected ECC error", kNobody};
  if (event.kind() == pb::GpuEvent::uncorrected_ecc)
    return {"an uncorrectable ECC error", kWholeGpu};
  if (event.kind() == pb::GpuEvent::lost) return {"a loss of contact", kWholeGpu};
  return event.kind() == pb::GpuEvent::xid && kXids.contains(event.xid_code())
             ? kXids.at(event.xid_code())
             : XidMeaning{nullptr, kOneProcess};
}

GpuFault FaultOf(const pb::GpuEvent& event) {
  const XidMeaning meaning = MeaningOf(event);
  const bool is_xid = event.kind() == pb::GpuEvent::xid;
  GpuFault fault{.whereabouts = event.whereabouts(),
                 .mark = is_xid         ? fmt::format("Xid {}", event.xid_code())
                         : meaning.text ? meaning.text
                                        : "an error of an unknown kind"};
  const std::string what =
      is_xid && meaning.text ? fmt::format("{} ({})", fault.mark, meaning.text) : fault.mark;
  fault.predicate = event.kind() == pb::GpuEvent::lost
                        ? fmt::format("lost GPU {}", event.index())
                        : fmt::format("hit {} on GPU {}", what, event.index());
  fault.evidence.push_back(fmt::format("NVML reported {} for GPU {} ({}){}", what, event.index(),
                                       event.gpu(),
                                       event.shared() ? ", which others were using too" : ""));
  if (event.late())
    fault.evidence.emplace_back("NVML answered late, so this may have happened in an earlier test");
  std::ranges::remove_copy(event.pids(), std::back_inserter(fault.pids), 0);
  if (event.pids().empty() || (event.shared() && meaning.reach == XidMeaning::kOneProcess)) {
    fault.weight = GpuFault::Weight::kPossible;
  } else if (meaning.reach == XidMeaning::kNobody) {
    fault.weight = GpuFault::Weight::kBenign;
  } else if (!meaning.text || meaning.reach == XidMeaning::kUnsure ||
             (event.late() && meaning.reach == XidMeaning::kOneProcess)) {
    fault.weight = GpuFault::Weight::kDoubtful;
  }
  return fault;
}

GpuFault FaultOf(const pb::CudaDump& dump) {
  GpuFault fault{.pids = {dump.pid()}, .whereabouts = dump.whereabouts(), .kernel = dump.kernel()};
  fault.device_stack = dump.stack();
  fault.is_dumped = !dump.exception().empty();
  const std::string exception = dump.exception().empty() ? "a fault" : dump.exception();
  fault.mark = exception;
  fault.predicate = fmt::format("hit {} in {}", exception,
                                dump.kernel().empty() ? "a GPU kernel" : "kernel " + dump.kernel());
  if (!dump.location().empty()) fault.evidence.push_back("the fault was in " + dump.location());
  if (!fault.is_dumped)
    fault.evidence.emplace_back("the dump is damaged or cut, and names no fault");
  if (!dump.stack().empty() && dump.stack(0).file().empty())
    fault.evidence.emplace_back(kNoLineTable);
  fault.evidence.push_back(dump.file().empty()
                               ? "its CUDA core dump was not kept: the run's would exceed 1 GiB"
                               : "its CUDA core dump is " + dump.file());
  return fault;
}

// A dump knows the process and the kernel, and so speaks for both.
void Combine(GpuFault later, GpuFault& fault) {
  if (later.weight < fault.weight || (!later.kernel.empty() && fault.kernel.empty())) {
    if (later.weight == fault.weight) later.time = fault.time;
    std::swap(later, fault);
  }
  constexpr size_t kMostLines = 8;
  for (std::string& line : later.evidence) {
    if (fault.evidence.size() < kMostLines && std::ranges::count(fault.evidence, line) == 0)
      fault.evidence.push_back(std::move(line));
  }
}

}  // namespace

std::vector<int> RanksOnGpusOf(const GangRecord& gang, int worker) {
  const pb::WorkerStarted& own = gang.Worker(worker).start;
  std::vector<int> ranks;
  for (const auto& [id, record] : gang.workers) {
    const pb::WorkerStarted& other = record.start;
    if (!other.wireup() && other.host() == own.host() &&
        std::ranges::equal(other.gpus(), own.gpus()))
      ranks.push_back(other.rank());
  }
  return ranks;
}

std::vector<GpuFault> GpuFaultsOf(const GangRecord& gang) {
  std::vector<GpuFault> faults;
  std::map<std::pair<int, std::string>, size_t> positions;
  for (const pb::Event& event :
       gang.evidence.OfKinds({pb::Event::kCudaDump, pb::Event::kGpuEvent})) {
    const pb::GpuEvent& reported = event.gpu_event();
    const bool says_nothing =
        (event.cuda_dump().requested() && event.cuda_dump().exception().empty()) ||
        reported.xid_code() == kCleanUpXid ||
        (reported.pids().empty() && MeaningOf(reported).reach == XidMeaning::kNobody);
    if (says_nothing) continue;
    GpuFault fault = event.has_cuda_dump() ? FaultOf(event.cuda_dump()) : FaultOf(reported);
    fault.worker = event.worker();
    fault.time = event.time_ns();
    fault.of_any_rank = fault.pids.empty() && RanksOnGpusOf(gang, fault.worker).size() > 1;
    const std::string tests = fmt::format("{}", fmt::join(fault.whereabouts.tests(), "\n"));
    const auto [position, is_new] =
        positions.emplace(std::pair(fault.worker, tests), faults.size());
    if (is_new) faults.emplace_back(fault);
    if (!is_new) Combine(std::move(fault), faults[position->second]);
  }
  std::ranges::sort(faults, {},
                    [](const GpuFault& each) { return std::pair(each.time, each.worker); });
  return faults;
}

std::vector<BrokenGpu> BrokenGpusOf(const GangRecord& gang) {
  std::vector<BrokenGpu> broken;
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kGpuEvent})) {
    const pb::GpuEvent& reported = event.gpu_event();
    const XidMeaning meaning = MeaningOf(reported);
    if (meaning.reach == XidMeaning::kWholeGpu &&
        std::ranges::count(broken, reported.gpu(), &BrokenGpu::uuid) == 0)
      broken.push_back({gang.Worker(event.worker()).start.host(), reported.gpu(), reported.index(),
                        meaning.text});
  }
  return broken;
}

}  // namespace rankwatch
