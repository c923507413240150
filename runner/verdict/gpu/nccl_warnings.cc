#include "runner/verdict/gpu/nccl_warnings.h"

#include <algorithm>
#include <climits>
#include <map>
#include <tuple>
#include <vector>

namespace rankwatch {
namespace {

constexpr int kMostNcclWarnings = 64;

// What MPI_Comm_spawn starts lies below the gang's mpirun, which knows nothing of tests.
pb::Whereabouts WhereLogged(const GangRecord& gang, const pb::Event& event) {
  if (!gang.Worker(event.worker()).start.wireup()) return event.nccl_logged().whereabouts();
  pb::Whereabouts where;
  if (const std::string test = gang.TestAt(event.time_ns()); !test.empty()) where.add_tests(test);
  return where;
}

// A probe that runs at import often decides what a test does later.
bool PrecedesTests(const pb::Whereabouts& logged, const pb::Whereabouts& where) {
  if (logged.phase() != pb::Phase::startup && logged.phase() != pb::Phase::collection) return false;
  const bool is_their_file = logged.tests_size() == 1 && !where.tests().empty() &&
                             where.tests(0).starts_with(logged.tests(0) + "::");
  return logged.tests().empty() || is_their_file;
}

// Those outside any test, then those during the one at `where`.
Evidence::Events EventsAround(const GangRecord& gang, const pb::Whereabouts& where) {
  Evidence::Events events = gang.evidence.DuringAny({""});
  if (!where.tests().empty())
    std::ranges::copy(gang.evidence.DuringAny({where.tests(0)}), std::back_inserter(events));
  return events;
}

}  // namespace

NcclWarnings NcclWarningsAt(const GangRecord& gang, const pb::Whereabouts& where,
                            const std::set<std::string>& left_out) {
  std::map<std::tuple<bool, int, int, std::string, std::string>, pb::NcclWarning> merged;
  std::vector<std::pair<std::pair<bool, std::int64_t>, const pb::NcclWarning*>> order;
  for (const pb::Event& event : EventsAround(gang, where)) {
    if (!event.has_nccl_logged()) continue;
    const pb::Whereabouts logged = WhereLogged(gang, event);
    const bool early = !InSameTest(logged, where);
    if ((early && !PrecedesTests(logged, where)) ||
        (logged.tests_size() > 1 && left_out.contains(logged.tests(1)))) {
      continue;
    }
    for (const pb::NcclWarning& warning : event.nccl_logged().warnings()) {
      const auto [at, is_new] = merged.emplace(std::tuple(early, event.worker(), warning.pid(),
                                                          warning.text(), warning.library().path()),
                                               warning);
      pb::NcclWarning& kept = at->second;
      if (!is_new) {
        kept.set_repeats(
            std::min(std::int64_t{1} + kept.repeats() + warning.repeats(), std::int64_t{INT_MAX}));
        continue;
      }
      kept.set_rank(gang.Worker(event.worker()).start.rank());
      kept.set_host(gang.Worker(event.worker()).start.host());
      if (early) kept.set_text(kept.text() + " (logged before the tests began)");
      order.emplace_back(std::pair(early, event.time_ns()), &kept);
    }
  }
  std::ranges::stable_sort(order, {}, [](const auto& each) { return each.first; });
  // NCCL's last error has no site, and may have been read from memory before its line came.
  std::set<std::pair<int, std::string>> logged;
  for (const auto& [key, warning] : order) {
    if (const size_t site = warning->text().rfind(" ["); site != std::string::npos)
      logged.emplace(warning->pid(), warning->text().substr(0, site));
  }
  NcclWarnings warnings;
  for (const auto& [key, warning] : order) {
    if (warnings.size() < kMostNcclWarnings && !logged.contains({warning->pid(), warning->text()}))
      *warnings.Add() = *warning;
  }
  return warnings;
}

bool NcclWarnedIn(const GangRecord& gang, const Incident& incident) {
  const pb::Whereabouts& where = incident.process.whereabouts();
  // A forked process logs under the pid of the parent that set NCCL's log up.
  const auto is_its = [&](const pb::NcclWarning& warning) {
    const pb::Process& process = incident.process;
    return warning.pid() == process.pid() ||
           (process.runs_parents_program() &&
            std::ranges::count(process.ancestors(), warning.pid()) > 0);
  };
  return std::ranges::any_of(EventsAround(gang, where), [&](const pb::Event& event) {
    return event.worker() == incident.worker && InSameTest(WhereLogged(gang, event), where) &&
           std::ranges::any_of(event.nccl_logged().warnings(), is_its);
  });
}

}  // namespace rankwatch
