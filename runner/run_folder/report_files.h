// junit.xml, report.json and report.html in a run folder.
#pragma once

#include <filesystem>
#include <string>

#include "proto/report.pb.h"
#include "proto/timeline.pb.h"

namespace rankwatch {

// Replaces all three or, when it throws, none. But green ones never stay in place of a report that
// is not green: they are removed. The caller must be the folder's only writer.
void WriteReportFiles(const std::filesystem::path& folder, const pb::Report& report,
                      const pb::Timeline& timeline);

// Two lines that tell the user where they are.
std::string ReportFilesText(const std::filesystem::path& folder);

}  // namespace rankwatch
