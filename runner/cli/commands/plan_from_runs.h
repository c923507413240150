#pragma once
#include <filesystem>
#include <set>
#include <span>
#include <string>

#include "proto/plan.pb.h"
#include "proto/report.pb.h"

namespace rankwatch {

// What a plan takes from earlier runs.

// For --durations. Throws InputError for a run that cannot be read, since shards that have read
// different runs would not agree on who runs what.
void AddDurations(std::span<const std::filesystem::path> runs, pb::Plan& plan);

// For --history. The first of all runs has none, so what cannot be read gets only a warning.
void AddHistory(const std::filesystem::path& folder, pb::Plan& plan);

// What --rerun-failed needs of a run. For a merged one, the plan has the entries of all its parts.
struct RunToRepeat {
  pb::Plan plan;
  pb::Report report;
  bool has_whole_plan = true;
  bool is_of_exec = false;
  bool has_lost_records = false;
  std::set<std::string> unknown;  // The entries whose tests it did not all see.
};

RunToRepeat ReadRunToRepeat(const std::filesystem::path& run);

}  // namespace rankwatch
