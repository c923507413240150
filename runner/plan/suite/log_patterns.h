// The patterns by which a plan reads logs.
#pragma once

#include <filesystem>

#include "proto/plan.pb.h"

namespace rankwatch {

// Adds those of configs/log-patterns.yaml, which is built in.
void AddDefaultLogPatterns(pb::Plan& plan);

// Removes those that have a built-in name, which differ from release to release.
void RemoveDefaultLogPatterns(pb::Plan& plan);

// Adds those of a file in the same format. One with a built-in name replaces that. Throws
// InputError for a bad regex, an unknown group, a name that another of the user's has, or past a
// bound.
void AddLogPatterns(pb::Plan& plan, const std::filesystem::path& file);

}  // namespace rankwatch
