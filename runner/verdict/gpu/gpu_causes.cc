#include "runner/verdict/gpu/gpu_causes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>

#include "runner/text/first_line.h"
#include "runner/text/library_names.h"
#include "runner/text/utf8.h"
#include "runner/verdict/gpu/fault_matching.h"
#include "runner/verdict/gpu/gpu_errors.h"
#include "runner/verdict/gpu/gpu_evidence.h"
#include "runner/verdict/gpu/gpu_faults.h"
#include "runner/verdict/gpu/gpu_suspects.h"
#include "runner/verdict/gpu/nccl_warnings.h"

namespace rankwatch {
namespace {

// The pids of each worker that are known to have used a GPU.
std::map<int, std::set<int>> GpuUsersOf(const GangRecord& gang) {
  std::map<int, std::set<int>> users;
  for (const pb::Event& event :
       gang.evidence.OfKinds({pb::Event::kGpuMemory, pb::Event::kLibraryLoaded})) {
    if (event.has_gpu_memory()) users[event.worker()].insert(event.gpu_memory().pid());
    if (event.library_loaded().library().name() == kCudaDriverName)
      users[event.worker()].insert(event.library_loaded().pid());
  }
  return users;
}

// A fault that may have left a CUDA context useless.
struct Breakage {
  Chain* chain;
  std::string sticky;  // What CUDA returned then, if that is known.
};

// The earlier chain whose fault the process still feels. Null if there is none. A broken context
// keeps giving one error, so any other shows that the fault was not this process's.
Chain* OriginOf(const GangRecord& gang, const Suspect& suspect,
                const std::vector<Breakage>& breakages) {
  const std::string sticky = StickyErrorOf(suspect);
  if (sticky.empty() && !IsExecutionFailure(ActualErrorIn(suspect.reason))) return nullptr;
  const Incident& root = suspect.chain.root;
  const auto origin = std::ranges::find_if(breakages, [&](const Breakage& breakage) {
    const Incident& fault = breakage.chain->root;
    const int pid = fault.process.pid();
    const bool same_rank = fault.process.rank() == kUnknownRank
                               ? std::ranges::count(RanksOnGpusOf(gang, fault.worker),
                                                    gang.Worker(root.worker).start.rank()) > 0
                               : fault.worker == root.worker;
    return fault.time < root.time && same_rank &&
           (pid == root.process.pid() || (pid == 0 && !sticky.empty())) &&
           (sticky.empty() || breakage.sticky.empty() ||
            IsSameStickyError(sticky, breakage.sticky));
  });
  return origin == breakages.end() ? nullptr : origin->chain;
}

// For a process that is known to have used a GPU, and that names an error as its reason.
std::optional<Diagnosis> DiagnoseCudaError(const Suspect& suspect, const Chain* origin) {
  const std::string sticky = StickyErrorOf(suspect);
  if (origin) {
    const TestChain& tests = origin->root.Tests();
    return Diagnosis{pb::Cause::gpu_fault,
                     "had a broken CUDA context",
                     {fmt::format("it {}{}", origin->root.diagnosis.predicate,
                                  tests.empty() ? " earlier" : ", in " + *tests.rbegin())},
                     sticky};
  }
  if (!sticky.empty()) {
    return Diagnosis{pb::Cause::gpu_fault,
                     fmt::format("got a fatal CUDA error ({})", sticky),
                     {"no Xid was seen; --cuda-dump would name the kernel"},
                     sticky};
  }
  const std::string line = GpuOomIn(ActualErrorIn(suspect.reason));
  if (line.empty()) return std::nullopt;
  return Diagnosis{pb::Cause::gpu_oom, "ran out of GPU memory", {line}};
}

// The process raised NCCL's error, or gave it as its reason after NCCL had warned in it.
std::optional<Diagnosis> DiagnoseNcclError(const GangRecord& gang, const Suspect& suspect) {
  const Incident& root = suspect.chain.root;
  if (suspect.is_failure || root.IsHang()) return std::nullopt;
  const std::optional<NcclResult> result = NcclResultIn(suspect.reason);
  if (!result || (!root.traceback && !NcclWarnedIn(gang, root))) return std::nullopt;
  constexpr size_t kLongest = 500;
  const std::string said = suspect.reason.substr(suspect.reason.find_first_not_of(' '));
  return Diagnosis{pb::Cause::nccl_error,
                   fmt::format("got NCCL error {} ({})", result->code, result->text),
                   {TextHead(FirstLineOf(said), kLongest)},
                   result->text};
}

}  // namespace

void BlameGpus(const GangRecord& gang, const Focus& focus, std::vector<Chain>& chains) {
  constexpr std::array kOfGpus = {pb::Event::kLibraryLoaded, pb::Event::kNcclLogged,
                                  pb::Event::kGpuEvent, pb::Event::kGpuMemory,
                                  pb::Event::kCudaDump};
  if (std::ranges::none_of(kOfGpus, std::bind_front(&Evidence::Has, &gang.evidence)) &&
      !gang.evidence.Has(pb::Event::kTraceback))
    return;
  std::vector<Suspect> suspects = TakeSuspects(gang, focus, chains);
  std::vector<Chain> warnings = MatchFaults(gang, suspects);
  const std::map<int, std::set<int>> users = GpuUsersOf(gang);
  std::vector<Breakage> breakages;
  for (Chain& chain : warnings) {
    if (chain.breaks_context) breakages.push_back({&chain, ""});
  }
  for (Suspect& suspect : suspects) {
    Incident& root = suspect.chain.root;
    if (suspect.explained) breakages.push_back({&suspect.chain, StickyErrorOf(suspect)});
    if (suspect.explained) continue;
    Chain* origin = OriginOf(gang, suspect, breakages);
    if (origin && suspect.is_failure) {
      origin->later_failures.push_back(root.Tests()[0]);
      continue;
    }
    const bool used_gpu = users.contains(root.worker);
    std::optional<Diagnosis> diagnosis;
    // The exception that ended a process is no quotation.
    const bool says_so = root.traceback && NamesGpu(suspect.reason);
    if (origin || used_gpu || says_so) diagnosis = DiagnoseCudaError(suspect, origin);
    if (!diagnosis) diagnosis = DiagnoseNcclError(gang, suspect);
    if (!diagnosis) continue;
    Rediagnose(root, *std::move(diagnosis));
    suspect.explained = true;
    if (root.diagnosis.cause == pb::Cause::gpu_fault && used_gpu &&
        users.at(root.worker).contains(root.process.pid())) {
      breakages.push_back({&suspect.chain, StickyErrorOf(suspect)});
    }
  }
  std::ranges::move(warnings, std::back_inserter(chains));
  for (Suspect& suspect : suspects) {
    if (suspect.explained || !suspect.is_failure) chains.push_back(std::move(suspect.chain));
  }
  std::ranges::stable_sort(chains, {}, [](const Chain& chain) { return chain.root.time; });
}

}  // namespace rankwatch
