#pragma once

#include <filesystem>

#include "proto/plan.pb.h"

namespace rankwatch {

// Appends the file's waivers, those of every platform, to the plan's. A line with no mark waives
// nothing, and as the last of its name it withdraws the earlier ones of its file. Throws
// InputError.
void AddWaivers(pb::Plan& plan, const std::filesystem::path& file);

}  // namespace rankwatch
