#include <unistd.h>

#include "runner/cli/commands.h"
#include "runner/cli/screen.h"
#include "runner/report/explain.h"

namespace rankwatch {

int ShowCommand(const std::filesystem::path& run, const std::string& test) {
  const pb::Report report = RunFolder::Open(run).ReadReport();
  const Screen screen = ScreenOf(STDOUT_FILENO);
  screen.out << (test.empty() ? ExplainRun(report, screen.style)
                              : ExplainTest(report, test, screen.style));
  return 0;
}

}  // namespace rankwatch
