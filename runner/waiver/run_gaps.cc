#include "runner/waiver/run_gaps.h"

#include <algorithm>
#include <set>

#include "runner/framework/framework.h"
#include "runner/text/phrases.h"
#include "runner/waiver/name_words.h"
#include "runner/waiver/waiver_index.h"

namespace rankwatch {
namespace {

bool LacksOtherShards(const AuditedRun& run, std::span<const AuditedRun> all) {
  const int count = run.plan.shard().count();
  std::set<int> given;
  for (const AuditedRun& other : all) {
    const pb::Part shard = other.plan.shard();
    if (shard.count() == count && other.plan.name() == run.plan.name() && other.report.complete())
      given.insert(shard.index());
  }
  return count > 1 && std::ssize(given) < count;
}

// Ids may start from any folder on the way to `target`, which is a path or an id.
bool MayLieIn(const std::string& name, std::string_view target) {
  const std::string file = name.substr(0, name.find("::"));
  while (target.ends_with('/')) target.remove_suffix(1);
  const std::string path(target.substr(0, target.find("::")));
  if (path.ends_with(".py")) {
    if (BaseName(path) != BaseName(file)) return false;
    const std::string own = path + name.substr(file.size());
    return std::ranges::count(NamesOfTest(own), target) > 0 ||
           std::ranges::count(NamesOfTest(std::string(target)), own) > 0;
  }
  if (!file.ends_with(".py")) return false;
  for (size_t start = 0; start < path.size();
       start = std::min(path.find('/', start), path.size()) + 1) {
    if (file.starts_with(path.substr(start) + "/")) return true;
  }
  return path == "." || file.find('/') == std::string::npos;
}

// Only the name of a test list's entry tells where its tests are.
bool MayHold(const pb::Entry& entry, const std::string& name) {
  if (FrameworkOf(entry).is_native) return name.find(".py") == std::string::npos;
  if (entry.origin().empty() || entry.name().starts_with('-')) return true;
  for (std::string_view rest = entry.name(); !rest.empty() && !rest.starts_with('-');) {
    if (MayLieIn(name, TakeNameWord(rest))) return true;
  }
  return false;
}

}  // namespace

std::string WhyPartial(const AuditedRun& run, std::span<const AuditedRun> all) {
  const auto reruns = [](const pb::Entry& entry) { return !entry.only().empty(); };
  const auto never_ran = [](const pb::TestResult& test) {
    return test.outcome() == pb::Outcome::not_run;
  };
  if (!run.report.complete()) return "is incomplete";
  if (!run.plan.filters().empty()) return "was narrowed by --filter";
  if (std::ranges::any_of(run.plan.entries(), reruns)) return "was narrowed to some of its tests";
  if (LacksOtherShards(run, all)) return "is a shard, and not all the others are given";
  if (run.report.exit_status() != 0 &&
      (run.plan.fail_fast() || std::ranges::any_of(run.report.tests(), never_ran))) {
    return "stopped at a failure";
  }
  return run.plan.narrowed() ? kLacksEntries : "";
}

const pb::Entry* UncollectedEntryFor(const std::string& name, const AuditedRun& run) {
  for (const pb::Entry& entry : run.plan.entries()) {
    const auto unseen = run.unseen_paths.find(entry.name());
    if (unseen != run.unseen_paths.end() &&
        std::ranges::any_of(unseen->second, [&](const auto& file) { return MayLieIn(name, file); }))
      return &entry;
    if (!run.roots.contains(entry.name()) && MayHold(entry, name)) return &entry;
  }
  return nullptr;
}

}  // namespace rankwatch
