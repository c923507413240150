#include <unistd.h>

#include <array>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/incomplete_run.h"
#include "runner/cli/commands/screen.h"
#include "runner/report/terminal/explain.h"
#include "runner/report/text/printable.h"
#include "runner/run_folder/run_folder.h"
#include "runner/text/phrases.h"

namespace rankwatch {

int ShowCommand(const std::filesystem::path& run, const std::string& test) {
  const pb::Report report = RunFolder::Open(run).ReadReport();
  if (!test.empty()) WarnIfIncomplete(run, report);
  const Screen screen = ScreenOf(STDOUT_FILENO);
  screen.Print(test.empty() ? ExplainRun(report, screen.style)
                            : ExplainTest(report, test, screen.style));
  if (test.empty() && (report.exit_status() != 0 || !report.findings().empty()))
    screen.out << "more:   rankwatch show " + PrintableLine(ShellLine(std::array{run.string()})) +
                      " TEST, or SIGNATURE\n";
  return 0;
}

}  // namespace rankwatch
