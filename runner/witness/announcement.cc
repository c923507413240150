#include "runner/witness/announcement.h"

#include <fmt/format.h>

#include <system_error>

#include "runner/framework/framework.h"
#include "runner/os/host_name.h"
#include "runner/text/utf8.h"
#include "runner/witness/deaths/core_keeper.h"

namespace rankwatch {

pb::Event Announcement(const pb::WorkerSpec& spec, const Launch& launch, bool has_filter,
                       bool has_py_spy) {
  pb::Event event;
  pb::WorkerStarted& started = *event.mutable_worker_started();
  started.set_rank(spec.rank());
  started.set_host(ValidText(HostName()));
  started.set_pid(launch.pid);
  started.set_wireup(spec.wireup());
  started.set_tier(launch.traced ? pb::Tier::trace : pb::Tier::passive);
  *started.mutable_gpus() = spec.gpus();
  if (!launch.traced) {
    started.add_missing(
        fmt::format("The witness is passive{}: it has no native stacks of deaths and no senders of "
                    "signals, and can miss a short-lived process.",
                    launch.trace_error == 0
                        ? ""
                        : fmt::format(", since ptrace was refused ({})",
                                      std::generic_category().message(launch.trace_error))));
  } else if (!has_filter) {
    started.add_missing(
        "The signal filter could not be installed: SIGKILL has no known sender, and debuggers and "
        "LeakSanitizer cannot attach below the witness.");
  }
  if (!has_py_spy && FrameworkOf(spec.entry()).is_python) {
    started.add_missing("py-spy was not found: Python stacks come from faulthandler alone.");
  }
  if (spec.core_budget_bytes() > 0 && !CoreKeeper::Obstacle().empty()) {
    started.add_missing(CoreKeeper::Obstacle());
  }
  return event;
}

}  // namespace rankwatch
