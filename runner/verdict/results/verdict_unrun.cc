// The part of Verdict that tells which of an entry's tests never ran, and why.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "runner/framework/framework.h"
#include "runner/verdict/results/verdict.h"
#include "runner/waiver/test_filter.h"

namespace rankwatch {

bool Verdict::HasUnknownTests(const pb::Entry& entry) const {
  std::set<int> known;
  for (const int id : GangsOf(entry)) {
    const GangRecord& gang = gangs_.at(id);
    if (gang.collected || !gang.names.empty() || gang.StoodAside()) known.insert(gang.start.job());
  }
  return !GangsOf(entry).empty() && std::ssize(known) < std::max(1, entry.jobs());
}

std::vector<pb::Problem> Verdict::AddUnstarted(const pb::Entry& entry,
                                               EntryResults& results) const {
  if (const auto excuse = excused_.find(entry.name()); excuse != excused_.end()) {
    results.AddWhole(ExcusedEntry(entry.name(), excuse->second, WaiversInForce()));
  } else if (const auto dropped = dropped_.find(entry.name()); dropped != dropped_.end()) {
    if (!dropped->second.skipped()) return {ProblemOf(entry.name(), dropped->second.reason())};
    results.AddWhole(WholeEntry(entry.name(), pb::Outcome::skipped, dropped->second.reason()));
  } else if (!results.HasTests() &&
             (halted_ || (GangsOf(entry).empty() && Finished() && run_.plan().has_stress()))) {
    results.AddWhole(WholeEntry(entry.name(), pb::Outcome::not_run, ""));
  } else if (halted_ && HasUnknownTests(entry)) {
    results.AddAbsent(entry.name(), {entry.name()}, "");
  }
  return {};
}

std::string Verdict::WhatIsMissing(const pb::Entry& entry, const EntryResults& results) const {
  if (GangsOf(entry).empty() && run_.plan().stress().until_failure()) return "";
  if (std::string death = DeathAtStartUp(entry, results); !death.empty()) return death;
  if (const int not_run = results.Count(pb::Outcome::not_run); not_run > 0)
    return fmt::format("{} of its tests never ran, although none failed", not_run);
  if (results.HasTests())
    return HasUnknownTests(entry) && !dropped_.contains(entry.name())
               ? "one of its jobs ended before it had collected its tests"
               : "";
  const std::vector<std::string> nearest =
      GangsOf(entry).empty() ? std::vector<std::string>()
                             : gangs_.at(*GangsOf(entry).begin()).Worker(1).nearest;
  const bool narrowed = entry.shard().count() > 1 || !run_.plan().filters().empty();
  return narrowed && (nearest.empty() || entry.origin().empty()) ? ""
                                                                 : NoTestPhrase(entry, nearest);
}

// What the framework itself chose not to run, as under -x, is not lost.
std::string Verdict::WhatIsLost(const pb::Entry& entry, const EntryResults& results) const {
  const int red = results.Count(pb::Outcome::failed) + results.Count(pb::Outcome::crashed) +
                  results.Count(pb::Outcome::timed_out);
  std::map<int, const GangRecord*> last;  // By job.
  for (const int id : GangsOf(entry)) {
    const GangRecord& gang = gangs_.at(id);
    if (gang.max_failures > 0 && red >= gang.max_failures) return "";
    if (gang.start.attempt() == 0) last[gang.start.job()] = &gang;
  }
  if (std::ranges::all_of(std::views::values(last), &GangRecord::EndedInOrder)) return "";
  if (const int not_run = results.Count(pb::Outcome::not_run); not_run > 0)
    return fmt::format("{} of its tests never ran, since no worker got as far as them", not_run);
  return HasUnknownTests(entry)
             ? "its tests never ran, since no worker got as far as collecting them"
             : "";
}

// Whether a resumed run has launched the gang's job again, for the tests that it left with no
// result.
bool Verdict::IsMadeUpFor(int gang) const {
  const GangRecord& earlier = gangs_.at(gang);
  if (gangs_of_attempt_.contains(gang) || ResultsOfGang(gang).problems.empty()) return false;
  const std::set<int>& gangs = gangs_of_entry_.at(earlier.start.entry());
  return std::any_of(gangs.upper_bound(gang), gangs.end(), [&](int id) {
    const GangRecord& later = gangs_.at(id);
    return later.resumption > earlier.resumption && later.start.job() == earlier.start.job() &&
           later.start.attempt() == 0;
  });
}

int Verdict::AddUnfound(const pb::Entry& entry, EntryResults& results) const {
  // Another shard may have them.
  if (GangsOf(entry).empty() || run_.plan().shard().count() > 1) return 0;
  pb::Sieve filters;
  *filters.mutable_filters() = run_.plan().filters();
  const TestFilter test_filter(filters, pb::Entry());
  std::vector<std::string> wanted;
  std::ranges::copy_if(entry.only(), std::back_inserter(wanted),
                       [&](const std::string& id) { return test_filter.Selects(id); });
  return results.AddAbsent(entry.name(), wanted, "no test of this run has that id");
}

// A waiver forgives the death, but not that tests are lost with it.
std::string Verdict::DeathAtStartUp(const pb::Entry& entry, const EntryResults& results) const {
  const bool any_lost = HasUnknownTests(entry) || results.Count(pb::Outcome::not_run) > 0 ||
                        (IsScripted(entry) && !run_.plan().has_stress());
  if (!any_lost) return "";
  for (const int gang : GangsOf(entry)) {
    for (const Judgement& judgement : ResultsOfGang(gang).judgements) {
      const pb::Finding& finding = judgement.finding;
      if (judgement.outcome == pb::Outcome::not_run || !judgement.test.empty() ||
          finding.phase() > pb::Phase::collection || finding.attempt() > 0)
        continue;
      return fmt::format("tests never ran, because of a waived death at start-up: {}",
                         finding.summary());
    }
  }
  return "";
}

}  // namespace rankwatch
