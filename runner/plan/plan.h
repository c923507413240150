// Turns a suite file or a command line into a plan. Nothing is run. Bad input, a command that
// cannot be executed included, throws InputError: "FILE:LINE: what is wrong" for a file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "proto/plan.pb.h"
#include "runner/plan/suite/plan_options.h"

namespace rankwatch {

// The suite's entries, at least one, each to run in the file's folder. A pipe has none, so its
// entries run in the current one.
pb::Plan PlanSuite(const std::filesystem::path& file, const PlanOptions& options);

// One entry, named after the command, or one for each script of a glob, to run in the current
// folder.
pb::Plan PlanCommand(const std::vector<std::string>& command, const PlanOptions& options);

// An entry for each line of test lists or test-db files, to run in the current folder. Each is
// `command` with the line's words. `matches` are the KEY=VALUE words that choose among a test-db's
// conditions.
pb::Plan PlanTestLists(const std::vector<std::filesystem::path>& files,
                       const std::vector<std::string>& matches,
                       const std::vector<std::string>& command, const PlanOptions& options);

}  // namespace rankwatch
