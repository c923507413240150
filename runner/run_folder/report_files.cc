#include "runner/run_folder/report_files.h"

#include <unistd.h>

#include <future>
#include <optional>
#include <system_error>

#include "runner/os/draft_file.h"
#include "runner/os/fd.h"
#include "runner/report/html/html.h"
#include "runner/report/json/json.h"
#include "runner/report/junit/junit.h"
#include "runner/report/text/printable.h"

namespace rankwatch {
namespace {

constexpr const char* kJunitFile = "junit.xml";
constexpr const char* kJsonFile = "report.json";
constexpr const char* kHtmlFile = "report.html";

void ReplaceReports(const std::filesystem::path& folder, const pb::Report& report,
                    const pb::Timeline& timeline) {
  // It takes as long as the other two together.
  auto json = std::async([&] {
    return DraftFile(folder / kJsonFile,
                     [&](const DraftFile::Sink& write) { WriteMessageJson(report, write); });
  });
  DraftFile junit(folder / kJunitFile, std::bind_front(WriteJunitXml, std::cref(report)));
  DraftFile html(folder / kHtmlFile, ReportHtml(report, timeline));
  DraftFile last = json.get();
  junit.Commit();
  html.Commit();
  last.Commit();
}

bool HoldsGreenReports(const std::filesystem::path& folder) {
  const std::optional<pb::Report> stored = ReportOfJson(ReadFile(folder / kJsonFile).value_or(""));
  return stored && stored->exit_status() == 0;
}

}  // namespace

void WriteReportFiles(const std::filesystem::path& folder, const pb::Report& report,
                      const pb::Timeline& timeline) {
  try {
    ReplaceReports(folder, report, timeline);
  } catch (const std::system_error&) {
    if (report.exit_status() == 0 || !HoldsGreenReports(folder)) throw;
    for (const char* name : {kJunitFile, kHtmlFile, kJsonFile}) unlink((folder / name).c_str());
    ReplaceReports(folder, report, timeline);  // There may be room now.
  }
}

std::string ReportFilesText(const std::filesystem::path& folder) {
  return "report: " + PrintableLine((folder / kJsonFile).string()) +
         "\npage:   " + PrintableLine((folder / kHtmlFile).string()) + "\n";
}

}  // namespace rankwatch
