#pragma once

#include <filesystem>

#include "proto/plan.pb.h"
#include "runner/plan/suite/plan_options.h"

namespace rankwatch {

// Gives the plan the suite's name, and adds its log patterns, waivers and entries. Paths are from
// the file's folder, or from the current one for a pipe or /dev/stdin. Throws InputError.
void AddSuite(pb::Plan& plan, const std::filesystem::path& file, const PlanOptions& options);

}  // namespace rankwatch
