#pragma once
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "proto/report.pb.h"

namespace rankwatch {

// Reads the runs that a user names.

// `run` is a run folder, or a report.json, or a folder that has only that. Throws InputError.
pb::Report ReportOfRun(const std::filesystem::path& run);

// Each path, or the runs in it if it is a folder of runs. None is named twice.
std::vector<std::filesystem::path> RunsAt(std::span<const std::filesystem::path> paths);

// Tells of each run in turn, with its report or with why it cannot be read. It reads a few ahead,
// and takes a cached report where there is one. Shards are left out beside the run that merges
// them.
void ReadRuns(
    std::vector<std::filesystem::path> runs,
    const std::function<void(const std::string& name, const pb::Report&)>& take,
    const std::function<void(const std::string& name, const std::string& reason)>& pass_over);

}  // namespace rankwatch
