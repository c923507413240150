#include "runner/witness/sources/nccl/stdout_relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "runner/os/proc.h"
#include "runner/os/process/process_handle.h"

namespace rankwatch {
namespace {

// A pipe is opened anew, so that it can be non-blocking. A file must share the process's position,
// or that would write over the text; where the kernel refuses this, it may.
Fd StdoutOf(pid_t pid) {
  Fd reopened = Fd::Open(ProcPath(pid, "fd/1"), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);
  const std::optional<ProcessHandle> handle = ProcessHandle::Open(pid);
  if (!handle || (reopened && !RegularFileSize(reopened.Get()))) return reopened;
  Fd shared(static_cast<int>(syscall(SYS_pidfd_getfd, handle->Descriptor(), STDOUT_FILENO, 0)));
  return shared ? std::move(shared) : std::move(reopened);
}

}  // namespace

bool StdoutRelay::Queue(pid_t pid, std::string_view text) {
  constexpr size_t kLongestBacklog = 8 * 1024UL * 1024;
  Backlog& backlog = backlogs_[pid];
  if (!backlog.stream) backlog.stream = StdoutOf(pid);
  if (backlog.text.size() >= kLongestBacklog) return false;
  backlog.text += text;
  return static_cast<bool>(backlog.stream);
}

void StdoutRelay::Flush() {
  for (auto& [pid, backlog] : backlogs_) {
    std::string_view rest = backlog.text;
    pollfd room{backlog.stream.Get(), POLLOUT, 0};
    while (!rest.empty() && poll(&room, 1, 0) == 1) {
      const ssize_t written = write(room.fd, rest.data(), std::min<size_t>(rest.size(), PIPE_BUF));
      if (written < 0 && errno == EAGAIN) break;
      rest.remove_prefix(written < 0 ? rest.size() : written);
    }
    backlog.text.erase(0, backlog.text.size() - rest.size());
  }
  std::erase_if(backlogs_,
                [](const auto& each) { return each.second.text.empty() || !each.second.stream; });
}

}  // namespace rankwatch
