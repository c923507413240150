// junit.xml, report.json and report.html in a run folder.
#pragma once

#include <filesystem>
#include <string>

#include "proto/report.pb.h"
#include "runner/verdict/results/verdict.h"

namespace rankwatch {

// Replaces all three or, when it throws, none. But green ones never stay in place of a report that
// is not green: they are removed. The caller must be the folder's only writer.
pb::Report WriteReportFiles(const std::filesystem::path& folder, const Verdict& verdict);

// Two lines that tell the user where they are.
std::string ReportFilesText(const std::filesystem::path& folder);

}  // namespace rankwatch
