#include <unistd.h>

#include "runner/cli/commands/audit.h"
#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/screen.h"
#include "runner/report/json/json.h"
#include "runner/report/terminal/waiver_audit_text.h"

namespace rankwatch {

int WaiversCommand(const std::vector<std::filesystem::path>& runs, bool json) {
  const pb::WaiverAudit audit = AuditRuns(runs);
  const Screen screen = ScreenOf(STDOUT_FILENO);
  screen.out << (json ? MessageJson(audit) : WaiverAuditText(audit, screen.style));
  return 0;
}

}  // namespace rankwatch
