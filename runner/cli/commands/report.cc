#include <unistd.h>

#include <iostream>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/screen.h"
#include "runner/report/github/run_markdown.h"
#include "runner/report/terminal/terminal.h"
#include "runner/run_folder/earlier_runs.h"
#include "runner/run_folder/github_actions.h"
#include "runner/run_folder/report_files.h"
#include "runner/run_folder/run_folder.h"

namespace rankwatch {

int ReportCommand(const std::filesystem::path& run, bool markdown) {
  if (markdown) {
    const pb::Report report = ReportOfRun(run);
    std::cout << RunMarkdown(report);
    std::cerr << AnnotationsIfWanted(report);
    return 0;
  }
  const pb::Report report = RunFolder::Open(run).Rebuild();
  const Screen screen = ScreenOf(STDOUT_FILENO);
  screen.Print(SummaryText(report, screen.style) + ReportFilesText(run));
  return 0;
}

}  // namespace rankwatch
