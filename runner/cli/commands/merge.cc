#include <unistd.h>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/screen.h"
#include "runner/report/terminal/terminal.h"
#include "runner/run_folder/earlier_runs.h"
#include "runner/run_folder/merged_folder.h"
#include "runner/run_folder/report_files.h"

namespace rankwatch {

int MergeCommand(const std::optional<std::filesystem::path>& out,
                 const std::vector<std::filesystem::path>& runs) {
  const RunFolder merged = CreateMergedRun(out, RunsAt(runs));
  const pb::Report report = merged.Rebuild();
  const Screen screen = ScreenOf(STDOUT_FILENO);
  screen.Print(SummaryText(report, screen.style) + ReportFilesText(merged.Path()));
  return report.exit_status();
}

}  // namespace rankwatch
