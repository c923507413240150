#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/screen.h"
#include "runner/exec/exec_loop.h"
#include "runner/framework/framework.h"
#include "runner/os/working_directory.h"
#include "runner/plan/plan.h"
#include "runner/text/input_error.h"

namespace rankwatch {

int ExecCommand(const WatchOptions& options) {
  if (options.command.empty())
    throw InputError("exec takes a command after --, as in: rankwatch exec -- python train.py");
  RequireWorkingDirectory();
  pb::Plan plan = PlanCommand(options.command, options.plan);
  plan.set_witness(options.witness);
  plan.set_cuda_dumps(options.cuda_dumps);
  plan.set_watches_gpus(options.watches_gpus);
  plan.mutable_labels()->insert(options.labels.begin(), options.labels.end());
  pb::Entry& entry = *plan.mutable_entries(0);
  if (plan.entries_size() > 1)
    throw InputError("exec watches one command, and the glob matches several scripts");
  // exec leaves stdout alone, and starts nothing in the command's place unless it is asked to.
  if (FrameworkOf(entry).needs_stdout ||
      (FrameworkOf(entry).needs_starter && !options.plan.framework))
    entry.set_framework(pb::Framework::command);
  // So its command line stays as it is too, unless pytest would not find the plugin then.
  const bool finds_plugins = !std::getenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD") &&
                             std::ranges::count(options.command, "--disable-plugin-autoload") == 0;
  if (finds_plugins) entry.set_wrapped(true);
  const Screen screen = ScreenOf(STDERR_FILENO);
  return ExecLoop(std::move(plan), options.out, screen).Run();
}

}  // namespace rankwatch
