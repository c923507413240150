// The log lines that a plan knows as KV-cache allocations.
#pragma once

#include <filesystem>

#include "proto/plan.pb.h"

namespace rankwatch {

// Adds those of configs/log-patterns.yaml, which is built in.
void AddDefaultLogPatterns(pb::Plan& plan);

// Adds those of a file in the same format, except any that the plan has already. Throws InputError
// for a bad regex, an unknown group, a name that another pattern has, or past a bound.
void AddLogPatterns(pb::Plan& plan, const std::filesystem::path& file);

}  // namespace rankwatch
