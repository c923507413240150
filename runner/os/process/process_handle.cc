#include "runner/os/process/process_handle.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>

#include "runner/os/proc.h"

namespace rankwatch {
namespace {

// The first version of the kernel's struct pidfd_info, which older headers lack.
struct PidfdInfo {
  std::uint64_t mask;
  std::uint64_t cgroup;
  std::array<std::uint32_t, 11> ids;
  std::int32_t exit_word;
};
constexpr std::uint64_t kPidfdInfoExit = 1 << 3;
constexpr auto kPidfdGetInfo = _IOWR(0xFF, 11, PidfdInfo);

}  // namespace

std::optional<ProcessHandle> ProcessHandle::Open(pid_t pid) {
  Fd fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!fd) return std::nullopt;
  return ProcessHandle(pid, std::move(fd));
}

bool ProcessHandle::HasEnded() const {
  pollfd request{fd_.Get(), POLLIN, 0};
  return poll(&request, 1, 0) == 1;
}

std::optional<WaitStatus> ProcessHandle::Status() const {
  if (const auto stat = ReadStat(pid_); stat && (stat->state == 'Z' || stat->state == 'X')) {
    return WaitStatus(stat->exit_word);
  }
  PidfdInfo info{.mask = kPidfdInfoExit};
  if (ioctl(fd_.Get(), kPidfdGetInfo, &info) != 0 || !(info.mask & kPidfdInfoExit)) {
    return std::nullopt;
  }
  return WaitStatus(info.exit_word);
}

}  // namespace rankwatch
