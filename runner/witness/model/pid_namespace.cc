#include "runner/witness/model/pid_namespace.h"

#include "runner/os/proc.h"

namespace rankwatch {

pid_t PidSeenBy(pid_t viewer, pid_t number, const ProcessTree& tree) {
  const auto nested_pid = [](pid_t tid) {
    return ReadStatus(tid).value_or(ProcStatus{}).nested_pid;
  };
  if (number == 0 || nested_pid(viewer) == 0) return number;
  const std::string space = ReadLink(viewer, "ns/pid");
  for (const ProcessRef& process : tree.All()) {
    if (ReadLink(process->pid, "ns/pid") != space) continue;
    for (const pid_t tid : NumberedEntries(ProcPath(process->pid, "task"))) {
      if (nested_pid(tid) == number) return tid;
    }
  }
  return 0;
}

}  // namespace rankwatch
