// Turns a suite file or a command line into a plan. Nothing is run. Bad input, a command that
// cannot be executed included, throws InputError: "FILE:LINE: what is wrong" for a file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "proto/plan.pb.h"
#include "runner/plan/plan_options.h"

namespace rankwatch {

// The suite's entries, at least one, each to run in the file's folder.
pb::Plan PlanSuite(const std::filesystem::path& file, const PlanOptions& options);

// One entry, named after the command, to run in the current folder.
pb::Plan PlanCommand(const std::vector<std::string>& command, const PlanOptions& options);

}  // namespace rankwatch
