#include "runner/report/comparison/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "runner/report/comparison/environment_changes.h"
#include "runner/report/comparison/standings.h"
#include "runner/report/comparison/test_changes.h"
#include "runner/report/model/test_outcome.h"
#include "runner/text/counted.h"

namespace rankwatch {
namespace {

using RunLabels = std::map<std::string, std::string>;

struct Shards {
  RunLabels labels;
  std::vector<std::string> paths;
  std::vector<const pb::Report*> reports;
};

std::vector<Shards> ShardsByLabels(std::span<const ComparedRun> runs) {
  std::vector<Shards> groups;
  for (const auto& [path, report] : runs) {
    const RunLabels labels(report.labels().begin(), report.labels().end());
    auto group = std::ranges::find(groups, labels, &Shards::labels);
    if (group == groups.end()) group = groups.insert(group, {.labels = labels});
    group->paths.push_back(path);
    group->reports.push_back(&report);
  }
  return groups;
}

// The keys by which a run finds its baseline: those of the baselines, except for one such as
// `commit`, whose value all baselines share and no run has.
std::set<std::string> TellingKeys(const std::vector<Shards>& bases,
                                  const std::vector<Shards>& runs) {
  std::set<std::string> keys;
  for (const Shards& base : bases) {
    for (const RunLabels::value_type& label : base.labels) {
      const auto has = [&](const Shards& other) {
        return std::ranges::count(other.labels, label) > 0;
      };
      if (!std::ranges::all_of(bases, has) || std::ranges::any_of(runs, has))
        keys.insert(label.first);
    }
  }
  return keys;
}

RunLabels LabelsAmong(RunLabels labels, const std::set<std::string>& keys) {
  std::erase_if(labels, [&](const auto& label) { return !keys.contains(label.first); });
  return labels;
}

pb::Comparison::Status::Value StatusOfLastCell(const pb::Comparison& comparison,
                                               const Standings& now) {
  using Status = pb::Comparison::Status;
  const bool any_ran = std::ranges::any_of(
      now.tests(), [](const Standing& standing) { return HasResult(*standing.test); });
  Status::Value status = any_ran ? Status::pass : Status::not_run;
  if (!now.complete()) status = Status::infrastructure;
  for (const auto* items : {&comparison.tests(), &comparison.findings()}) {
    for (const pb::Comparison::Item& item : *items) {
      if (item.cell() == comparison.cells_size() - 1) status = std::max(status, StatusOf(item));
    }
  }
  return status;
}

// A failure in collection, -x or --fail-fast may hide new failures behind an old one.
void HeedTestsNotRun(const Standings& now, pb::Comparison::Cell& cell) {
  const auto not_run = std::ranges::count(now.tests(), pb::Outcome::not_run,
                                          [](const Standing& one) { return one.test->outcome(); });
  if (not_run == 0 || cell.status() >= pb::Comparison::Status::infrastructure) return;
  cell.set_status(pb::Comparison::Status::infrastructure);
  cell.add_problems()->set_summary(
      fmt::format("an old failure kept {} from running", Counted(not_run, "test")));
}

void AddCell(const Shards* base, const Shards& run, pb::Comparison& comparison) {
  pb::Comparison::Cell& cell = *comparison.add_cells();
  cell.mutable_labels()->insert(run.labels.begin(), run.labels.end());
  cell.mutable_runs()->Add(run.paths.begin(), run.paths.end());
  const Standings before(base ? base->reports : std::vector<const pb::Report*>());
  const Standings now(run.reports);
  for (const pb::Report* report : run.reports)
    cell.mutable_problems()->MergeFrom(report->problems());
  cell.set_passed(static_cast<int>(std::ranges::count(
      now.tests(), pb::Outcome::passed, [](const Standing& one) { return one.test->outcome(); })));
  AddTestChanges(before, now, comparison.cells_size() - 1, comparison);
  cell.set_status(StatusOfLastCell(comparison, now));
  HeedTestsNotRun(now, cell);
  if (!base) return cell.add_notes("no baseline has these labels, so every failure counts as new");
  cell.mutable_baselines()->Add(base->paths.begin(), base->paths.end());
  if (!before.complete()) {
    cell.add_notes("the baseline is incomplete, so a failure that counts as new may be old");
  }
  AddEnvironmentChanges(base->reports, run.reports, comparison);
}

}  // namespace

pb::Comparison::Status::Value StatusOf(const pb::Comparison::Item& item) {
  using Status = pb::Comparison::Status;
  if (item.change() == pb::Comparison::Change::old_failure) return Status::old_failure;
  if (item.change() != pb::Comparison::Change::new_failure) return Status::not_run;
  return item.cause() == pb::Cause::Value_Name(pb::Cause::hang) ? Status::timeout
                                                                : Status::new_failure;
}

pb::Comparison CompareRuns(std::span<const ComparedRun> bases, std::span<const ComparedRun> runs,
                           BaselineChoice choice) {
  using Status = pb::Comparison::Status;
  const std::vector<Shards> before = ShardsByLabels(bases);
  const std::vector<Shards> after = ShardsByLabels(runs);
  const std::set<std::string> keys =
      choice == BaselineChoice::kByLabels ? TellingKeys(before, after) : std::set<std::string>();
  pb::Comparison comparison;
  comparison.set_schema_version(1);
  std::set<const Shards*> used;
  for (const Shards& run : after) {
    const auto found =
        std::ranges::find(before, LabelsAmong(run.labels, keys),
                          [&](const Shards& base) { return LabelsAmong(base.labels, keys); });
    const Shards* base = found == before.end() ? nullptr : &*found;
    used.insert(base);
    AddCell(base, run, comparison);
  }
  for (const Shards& base : before) {
    if (used.contains(&base)) continue;
    pb::Comparison::Cell& cell = *comparison.add_cells();
    for (const auto& [key, value] : LabelsAmong(base.labels, keys))
      (*cell.mutable_labels())[key] = value;
    cell.mutable_baselines()->Add(base.paths.begin(), base.paths.end());
  }
  const Status::Value worst =
      std::ranges::max(comparison.cells(), {}, &pb::Comparison::Cell::status).status();
  if (worst == Status::infrastructure) comparison.set_exit_status(3);
  if (worst >= Status::timeout) comparison.set_exit_status(1);
  return comparison;
}

}  // namespace rankwatch
