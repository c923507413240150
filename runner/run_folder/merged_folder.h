#pragma once
#include <filesystem>
#include <span>
#include <vector>

#include "runner/run_folder/merge/merged_report.h"
#include "runner/run_folder/run_folder.h"

namespace rankwatch {

// A merged run has no journals of its own. parts/NNNN/ is a copy of each run, less its reports and
// core files, and parts/NNNN.name holds the name that it was given by.

bool IsMergedRun(const std::filesystem::path& folder);

// Copies `runs` into a new run's folder. One that cannot be read leaves only its name, and so keeps
// the merged run incomplete. Throws InputError if none can be read.
RunFolder CreateMergedRun(const std::optional<std::filesystem::path>& out,
                          std::span<const std::filesystem::path> runs);

// Those that can be opened. A run that is not merged is its own only part.
std::vector<RunFolder> PartsOf(const RunFolder& run);

ReportAndTimeline ReadMergedRun(const std::filesystem::path& folder);

}  // namespace rankwatch
