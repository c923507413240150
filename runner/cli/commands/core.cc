#include <unistd.h>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/screen.h"
#include "runner/report/json/json.h"
#include "runner/report/terminal/explain.h"
#include "runner/spawn/local_redactor.h"
#include "runner/verdict/causes/core_summary.h"
#include "runner/witness/deaths/core_file.h"

namespace rankwatch {

int CoreCommand(const std::filesystem::path& file, bool json) {
  pb::Notice notice;
  *notice.mutable_event()->mutable_ending() = ReadCore(file);
  Redactor redactor = LocalRedactor();
  redactor.Learn({});
  pb::Ending ending;
  redactor.Pass(notice, [&](const pb::Notice& masked) { ending = masked.event().ending(); });
  pb::CoreSummary summary = SummarizeCore(ending);
  summary.mutable_warnings()->MergeFrom(ending.process().missing());
  const Screen screen = ScreenOf(STDOUT_FILENO);
  screen.out << (json ? MessageJson(summary) : CoreText(summary, screen.style));
  return 0;
}

}  // namespace rankwatch
