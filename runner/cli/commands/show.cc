#include <unistd.h>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/incomplete_run.h"
#include "runner/cli/commands/screen.h"
#include "runner/report/terminal/explain.h"
#include "runner/run_folder/run_folder.h"

namespace rankwatch {

int ShowCommand(const std::filesystem::path& run, const std::string& test) {
  const pb::Report report = RunFolder::Open(run).ReadReport();
  if (!test.empty()) WarnIfIncomplete(run, report);
  const Screen screen = ScreenOf(STDOUT_FILENO);
  screen.out << (test.empty() ? ExplainRun(report, screen.style)
                              : ExplainTest(report, test, screen.style));
  return 0;
}

}  // namespace rankwatch
