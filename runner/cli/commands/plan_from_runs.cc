#include "runner/cli/commands/plan_from_runs.h"

#include <algorithm>

#include "runner/cli/commands/incomplete_run.h"
#include "runner/history/durations.h"
#include "runner/history/history.h"
#include "runner/journal/salvage.h"
#include "runner/run_folder/earlier_runs.h"
#include "runner/run_folder/merged_folder.h"
#include "runner/text/input_error.h"

namespace rankwatch {

void AddDurations(std::span<const std::filesystem::path> runs, pb::Plan& plan) {
  Durations durations;
  const auto take = [&](const std::string& name, const pb::Report& report) {
    WarnIfIncomplete(name, report);
    durations.Add(report);
  };
  ReadRuns(RunsAt(runs), take, [](const std::string& /*name*/, const std::string& reason) {
    throw InputError(reason);
  });
  if (durations.ApplyTo(plan) == 0)
    WarnAboutRun(runs[0], "--durations finds none of this suite's entries there");
}

void AddHistory(const std::filesystem::path& folder, pb::Plan& plan) {
  RunTable table;
  ReadRuns(RunsAt({&folder, 1}), std::bind_front(&RunTable::Add, &table),
           [](const std::string& name, const std::string& reason) {
             WarnAboutRun(name, "passed over: " + reason);
           });
  AddSightings(table, plan);
}

RunToRepeat ReadRunToRepeat(const std::filesystem::path& run) {
  RunToRepeat earlier;
  const bool is_merged = IsMergedRun(run);
  for (const RunFolder& part : PartsOf(RunFolder::Open(run))) {
    Verdict verdict;
    earlier.has_lost_records |= !part.Replay(verdict).lasting.empty();
    earlier.has_whole_plan &= HasWholePlan(verdict.Run());
    earlier.is_of_exec |= verdict.Run().exec_ranks() > 0;
    const pb::Report report = verdict.Report();
    earlier.report.MergeFrom(report);
    if (earlier.plan.entries().empty()) {
      earlier.plan = verdict.Run().plan();
      earlier.plan.clear_entries();
    }
    for (const pb::Entry& entry : verdict.Run().plan().entries()) {
      if (report.exit_status() != 0 && verdict.HasUnknownTests(entry))
        earlier.unknown.insert(entry.name());
      if (is_merged &&
          std::ranges::count(earlier.plan.entries(), entry.name(), &pb::Entry::name) > 0)
        continue;
      pb::Entry& kept = *earlier.plan.add_entries() = entry;
      if (is_merged) kept.clear_shard();
    }
  }
  if (!is_merged) return earlier;
  // A missing shard's tests are not known, nor perhaps its entries.
  const pb::Report merged = RunFolder::Open(run).ReadReport();
  *earlier.report.mutable_problems() = merged.problems();
  earlier.report.set_complete(merged.complete());
  if (std::ranges::count(merged.problems(), "", &pb::Problem::entry) > 0) {
    earlier.has_lost_records = true;
    earlier.has_whole_plan = false;
  }
  return earlier;
}

}  // namespace rankwatch
