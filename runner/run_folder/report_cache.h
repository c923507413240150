#pragma once
#include <filesystem>
#include <optional>

#include "proto/report.pb.h"

namespace rankwatch {

// report.cache in a run folder spares whoever reads hundreds of runs their journals. Nothing
// depends on it, so neither function throws.

// Does nothing for a run that is incomplete, whose journals may yet grow.
void CacheReport(const std::filesystem::path& folder, pb::Report& report);

// Empty if there is none, or the journals have changed since.
std::optional<pb::Report> CachedReport(const std::filesystem::path& folder);

}  // namespace rankwatch
