#include "runner/requirements/admission.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runner/requirements/probe_requests.h"
#include "runner/requirements/shortfall.h"
#include "runner/text/fact_names.h"
#include "runner/text/hosts_phrase.h"

namespace rankwatch {
namespace {

using Candidates = std::vector<const pb::NodeFacts*>;

const pb::Fact& GpuFactOf(const pb::NodeFacts& node) {
  const auto found = std::ranges::find(node.facts(), std::string_view(fact::kGpu), &pb::Fact::name);
  return found == node.facts().end() ? pb::Fact::default_instance() : *found;
}

bool NeedsGpus(const pb::Entry& entry) {
  return entry.gpus().kind() == pb::GpuNeed::COUNT || entry.gpus().kind() == pb::GpuNeed::ALL;
}

// Whether the scheduler will find room for the entry there.
bool HoldGang(const Candidates& nodes, const pb::Entry& entry) {
  if (!NeedsGpus(entry)) return !nodes.empty();
  const pb::GpuNeed& need = entry.gpus();
  std::uint64_t room = 0;
  for (const pb::NodeFacts* node : nodes) {
    const std::uint64_t gpus = GpuFactOf(*node).number();
    room +=
        need.kind() == pb::GpuNeed::ALL ? std::min<std::uint64_t>(gpus, 1) : gpus / need.count();
  }
  return std::cmp_greater_equal(room, entry.ranks());
}

// The nodes that meet some requirements, and what keeps the others out.
struct Sifting {
  Sifting(const pb::Requirements& needs, const Candidates& nodes) {
    for (const pb::NodeFacts* node : nodes) {
      if (!Note(needs, *node)) met.push_back(node);
    }
  }

  bool Note(const pb::Requirements& needs, const pb::NodeFacts& node) {
    const std::vector<Shortfall> found = ShortfallsOf(needs, node);
    for (const Shortfall& shortfall : found) {
      auto same = std::ranges::find(shortfalls, shortfall, &Lacking::shortfall);
      if (same == shortfalls.end()) same = shortfalls.insert(same, {shortfall});
      same->hosts.push_back(node.host());
      undetermined = undetermined || shortfall.undetermined;
    }
    return !found.empty();
  }

  pb::Excuse Excuse(const pb::Plan& plan, bool name_hosts) {
    constexpr size_t kMostLines = 8;
    std::ranges::stable_partition(shortfalls,
                                  [](const Lacking& lack) { return lack.shortfall.undetermined; });
    std::vector<std::string> lines;
    for (const auto& [shortfall, hosts] : shortfalls)
      lines.push_back((name_hosts ? "on " + HostsPhrase(hosts) + ": " : "") + shortfall.text);
    if (lines.size() > kMostLines) {
      lines.resize(kMostLines);
      lines.back() = "and more; rankwatch doctor shows how the nodes differ";
    }
    if (plan.strict_requirements() && !undetermined)
      lines.emplace_back("--strict-requires makes that a failure");
    pb::Excuse excuse;
    excuse.set_kind(undetermined || plan.strict_requirements() ? pb::Excuse::refused
                                                               : pb::Excuse::unmet);
    excuse.set_reason(fmt::format("{}", fmt::join(lines, "\n")));
    return excuse;
  }

  struct Lacking {
    Shortfall shortfall;
    std::vector<std::string> hosts;
  };
  Candidates met;
  std::vector<Lacking> shortfalls;
  bool undetermined = false;
};

// An entry that lacks GPUs is skipped, but not where NVML could not count them.
void NoteUncountedGpus(Sifting& sifting) {
  pb::Requirements some_gpu;
  some_gpu.add_capabilities(fact::kGpu);
  for (const pb::NodeFacts* node : sifting.met) {
    if (GpuFactOf(*node).presence() == pb::Presence::undetermined) sifting.Note(some_gpu, *node);
  }
}

}  // namespace

bool NeedsNodeFacts(const pb::Plan& plan) {
  const auto requires_any = [](const pb::Entry& entry) {
    return entry.has_requirements() || !entry.test_requirements().empty() || NeedsGpus(entry);
  };
  const auto has_platform = [](const pb::Waiver& waiver) { return !waiver.platform().empty(); };
  return std::ranges::any_of(plan.entries(), requires_any) ||
         std::ranges::any_of(plan.waivers(), has_platform);
}

Admission Admit(const pb::Plan& plan, const pb::Entry& entry,
                std::span<const pb::NodeFacts> nodes) {
  const std::string key = ProbeFor(plan, entry).key();
  Candidates all;
  for (const pb::NodeFacts& node : nodes) {
    if (node.key() == key) all.push_back(&node);
  }
  const pb::NodeFacts unanswered;
  if (all.empty()) all.push_back(&unanswered);
  const bool several = all.size() > 1;

  Sifting own(entry.requirements(), all);
  const bool fits = HoldGang(own.met, entry);
  if (!fits) {
    NoteUncountedGpus(own);
    if (own.met.empty() || own.undetermined || HoldGang(all, entry))
      return {.excuse = own.Excuse(plan, several)};
  }
  Admission admission;
  Candidates chosen = own.met;
  for (const pb::RequirementsOverride& test : entry.test_requirements()) {
    Sifting sifting(test.requirements(), chosen);
    if (HoldGang(sifting.met, entry)) {
      chosen = sifting.met;
    } else if (!sifting.shortfalls.empty()) {
      admission.tests.push_back(sifting.Excuse(plan, several));
      admission.tests.back().set_match(test.match());
    }
  }
  if (chosen.size() < all.size()) {
    for (const pb::NodeFacts* node : chosen) admission.hosts.push_back(node->host());
  }
  return admission;
}

}  // namespace rankwatch
