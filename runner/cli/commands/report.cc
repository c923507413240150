#include <unistd.h>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/screen.h"
#include "runner/report/terminal/terminal.h"
#include "runner/run_folder/report_files.h"
#include "runner/run_folder/run_folder.h"

namespace rankwatch {

int ReportCommand(const std::filesystem::path& run) {
  const pb::Report report = RunFolder::Open(run).Rebuild();
  const Screen screen = ScreenOf(STDOUT_FILENO);
  screen.out << SummaryText(report, screen.style) << ReportFilesText(run);
  return 0;
}

}  // namespace rankwatch
