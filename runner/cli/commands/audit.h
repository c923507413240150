#pragma once
#include <filesystem>
#include <span>

#include "proto/waiver_audit.pb.h"

namespace rankwatch {

// Of the waiver files of run folders, merged ones too. Throws InputError for one that is none.
pb::WaiverAudit AuditRuns(std::span<const std::filesystem::path> runs);

}  // namespace rankwatch
