#include "runner/os/process/detached_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner/os/fd.h"
#include "runner/os/proc.h"
#include "runner/os/signals.h"

namespace rankwatch {
namespace {

// An exception must not lead back into the witness's own code.
void WorkAlone(const std::set<int>& kept, const std::function<void()>& work) noexcept {
  setsid();
  for (const int fd : NumberedEntries("/proc/self/fd")) {
    if (!kept.contains(fd)) fd > STDERR_FILENO ? static_cast<void>(close(fd)) : PointAtNull(fd);
  }
  SetBlockedSignals({});
  work();
}

}  // namespace

void RunDetached(const std::set<int>& kept, const std::function<void()>& work) {
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  const pid_t go_between = fork();
  if (go_between == 0) {
    if (fork() == 0) WorkAlone(kept, work);
    _exit(0);
  }
  if (go_between > 0) waitpid(go_between, nullptr, 0);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

}  // namespace rankwatch
