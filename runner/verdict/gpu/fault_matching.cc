#include "runner/verdict/gpu/fault_matching.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "runner/verdict/gpu/gpu_evidence.h"
#include "runner/verdict/gpu/gpu_faults.h"

namespace rankwatch {
namespace {

bool Strikes(const GpuFault& fault, const Incident& incident) {
  return fault.worker == incident.worker &&
         (fault.pids.empty() || std::ranges::count(fault.pids, incident.process.pid()) > 0);
}

bool Explains(const GpuFault& fault, const Suspect& suspect) {
  // An event may be read only after the process has felt it, or after its snapshot has been taken.
  constexpr double kFeltFirstS = 2;
  constexpr double kSnapshotS = 30;
  const Incident& root = suspect.chain.root;
  const bool says_so = fault.worker == root.worker && !StickyErrorOf(suspect).empty();
  const bool same_test = InSameTest(fault.whereabouts, root.process.whereabouts());
  const double late_s = Seconds(fault.time - root.time);
  if (fault.weight == GpuFault::Weight::kBenign) return false;
  if (says_so) return (same_test || late_s > 0) && late_s < (same_test ? kSnapshotS : kFeltFirstS);
  const bool read_at_its_end = !suspect.is_failure && Strikes(fault, root) && late_s < kSnapshotS;
  return fault.weight == GpuFault::Weight::kOwn && same_test && (late_s <= 0 || read_at_its_end);
}

Incident IncidentOfFault(const GangRecord& gang, const GpuFault& fault) {
  Incident incident{
      .time = fault.time,
      .worker = fault.worker,
      .diagnosis = {pb::Cause::gpu_fault, fault.predicate, fault.evidence, fault.mark},
      .kernel = fault.kernel,
      .device_stack = fault.device_stack};
  const int pid = fault.pids.size() == 1 ? fault.pids.front() : 0;
  const int first = gang.Worker(fault.worker).start.pid();
  incident.process.set_pid(pid);
  if (pid != first) incident.process.add_ancestors(first);
  const auto adopt = [&](const pb::Process& process) {
    if (pid != 0 && process.pid() == pid) incident.process = process;
  };
  for (const pb::Event& event : gang.evidence) {
    if (event.worker() != fault.worker) continue;
    adopt(event.ending().process());
    std::ranges::for_each(event.look().processes(), adopt);
  }
  if (fault.of_any_rank) incident.process.set_rank(kUnknownRank);
  incident.process.clear_threads();  // They were taken at another time.
  *incident.process.mutable_whereabouts() = fault.whereabouts;
  return incident;
}

// Makes the process that the fault struck the root of the chain.
void BlameFault(const GangRecord& gang, const GpuFault& fault, const std::string& sticky,
                Chain& chain) {
  Diagnosis diagnosis{pb::Cause::gpu_fault, fault.predicate, fault.evidence, fault.mark};
  if (!sticky.empty()) diagnosis.evidence.push_back("CUDA returned: " + sticky);
  if (Strikes(fault, chain.root) && (!fault.of_any_rank || !sticky.empty())) {
    chain.root.kernel = fault.kernel;
    chain.root.device_stack = fault.device_stack;
    return Rediagnose(chain.root, std::move(diagnosis));
  }
  Incident root = IncidentOfFault(gang, fault);
  root.diagnosis = std::move(diagnosis);
  root.time = std::min(root.time, chain.root.time);
  root.outcome = OutcomeAsRoot(chain.root);
  root.last_output = chain.root.last_output;
  root.stacks = chain.root.stacks;
  chain.consequences.insert(chain.consequences.begin(), std::exchange(chain.root, std::move(root)));
}

// With dumps on, the driver may swallow the error that it has dumped.
bool WentUnseen(const GangRecord& gang, const GpuFault& fault) {
  const TestChain& tests = fault.whereabouts.tests();
  const TestRecord* test = tests.size() == 1 ? gang.Test(tests[0]) : nullptr;
  return fault.is_dumped && test && fault.whereabouts.role() == pb::Whereabouts::TEST_PROCESS &&
         !test->ReadDetails().expected_cuda_error;
}

}  // namespace

std::vector<Chain> MatchFaults(const GangRecord& gang, std::vector<Suspect>& suspects) {
  std::vector<GpuFault> faults = GpuFaultsOf(gang);
  for (Suspect& suspect : suspects) {
    const auto explains = [&](const GpuFault& fault) { return Explains(fault, suspect); };
    auto fault = std::ranges::find_if(faults, [&](const GpuFault& each) {
      return Strikes(each, suspect.chain.root) && explains(each);
    });
    if (fault == faults.end()) fault = std::ranges::find_if(faults, explains);
    if (fault == faults.end()) continue;
    const GpuFault chosen = *fault;
    // Each rank's witness has reported what may be any rank's.
    std::erase_if(faults, [&](const GpuFault& each) {
      return explains(each) ||
             (each.of_any_rank && each.predicate == chosen.predicate &&
              InSameTest(each.whereabouts, chosen.whereabouts) &&
              RanksOnGpusOf(gang, each.worker) == RanksOnGpusOf(gang, chosen.worker));
    });
    BlameFault(gang, chosen, StickyErrorOf(suspect), suspect.chain);
    suspect.explained = true;
  }
  std::vector<Chain> rest;
  std::set<std::string> told;  // Ranks see the same GPUs, and a failing one errs in every test.
  for (const GpuFault& fault : faults) {
    const bool is_harmless = fault.weight != GpuFault::Weight::kOwn;
    const std::string key =
        fmt::format("{} {} {}", gang.Worker(fault.worker).start.host(), fault.evidence.front(),
                    fmt::join(is_harmless ? TestChain() : fault.whereabouts.tests(), " "));
    if (fault.weight == GpuFault::Weight::kPossible || !told.insert(key).second) continue;
    Chain& chain = rest.emplace_back(Chain{
        .root = IncidentOfFault(gang, fault), .harmless = true, .breaks_context = !is_harmless});
    if (!WentUnseen(gang, fault)) continue;
    chain.harmless = false;
    chain.fails_test = true;
    chain.root.outcome = pb::Outcome::failed;
    chain.root.diagnosis.evidence.emplace_back(
        "the test did not notice, and may have gone on with wrong data");
  }
  return rest;
}

}  // namespace rankwatch
