#include "runner/witness/progress/traffic.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <set>

#include "runner/os/fd.h"
#include "runner/os/proc.h"
#include "runner/os/process/descriptors.h"
#include "runner/witness/snapshot/socket_table.h"

namespace rankwatch {

bool Traffic::HasFlowed(const std::vector<ProcessRef>& processes, double elapsed_s) {
  const std::map<pid_t, double> earlier = std::exchange(cpu_s_, {});
  std::vector<ProcessRef> awake;
  for (const ProcessRef& process : processes) {
    cpu_s_[process->pid] = process->cpu_s;
    const auto before = earlier.find(process->pid);
    if (before == earlier.end() || before->second != process->cpu_s) awake.push_back(process);
  }
  // Each keeps its own last reading, so all are asked.
  const std::array signs = {HasTcpFlowed(awake, elapsed_s), HasThreadWoken(awake),
                            HasMpiFlowed(awake), HasReadOn(awake)};
  return std::ranges::count(signs, true) > 0;
}

// Gloo's threads sleep until they are given a collective, and through one that hangs. A Unix socket
// has no counters, but a thread that blocks on one wakes only for data.
bool Traffic::HasThreadWoken(const std::vector<ProcessRef>& processes) {
  const std::map<pid_t, std::uint64_t> earlier = std::exchange(sleeps_, {});
  bool any = false;
  for (const ProcessRef& process : processes) {
    for (const pid_t tid : NumberedEntries(ProcPath(process->pid, "task"))) {
      const auto read = [&](std::string_view file) {
        return ReadFile(ProcPath(process->pid, fmt::format("task/{}/{}", tid, file))).value_or("");
      };
      const BlockedCall call = ReadBlockedCall(tid).value_or(BlockedCall{});
      const bool receives =
          (call.number == SYS_recvfrom || call.number == SYS_recvmsg) &&
          !carried_.contains(ReadDescriptor(process->pid, static_cast<int>(call.arguments[0]))
                                 .value_or(Descriptor{})
                                 .inode);
      if (!receives && (call.number != SYS_futex || read("comm") != "pt_gloo_runloop\n")) continue;
      const std::uint64_t sleeps =
          KeyedNumber(read("status"), "voluntary_ctxt_switches:").value_or(0);
      sleeps_[tid] = sleeps;
      any = any || (earlier.contains(tid) && sleeps > earlier.at(tid) + (receives ? 2 : 0));
    }
  }
  return any;
}

// Polling asks and is answered, whereas a stream of tokens goes one way.
bool Traffic::HasTcpFlowed(const std::vector<ProcessRef>& processes, double elapsed_s) {
  constexpr double kLeastBytesPerS = 16 * 1024;
  constexpr double kLeastOneWayBytesPerS = 16;
  const std::map<std::uint64_t, Carried> earlier = std::exchange(carried_, {});
  std::set<std::uint64_t> own;
  for (const ProcessRef& process : processes) {
    for (const Descriptor& held : ReadDescriptors(process->pid)) {
      if (held.kind == Descriptor::Kind::kSocket) own.insert(held.inode);
    }
  }
  double bytes = 0;
  double one_way = 0;
  for (const TcpSocket& socket : own.empty() ? std::vector<TcpSocket>() : TcpConnections()) {
    if (!own.contains(socket.inode)) continue;
    carried_[socket.inode] = {socket.sent, socket.received};
    const auto known = earlier.find(socket.inode);
    const Carried before = known == earlier.end() ? Carried{} : known->second;
    const auto moved = static_cast<double>(socket.sent + socket.received) -
                       static_cast<double>(before.sent + before.received);
    bytes += moved;
    if (known != earlier.end() &&
        (socket.sent == before.sent || socket.received == before.received))
      one_way += moved;
  }
  return bytes >= kLeastBytesPerS * elapsed_s || one_way >= kLeastOneWayBytesPerS * elapsed_s;
}

// Ranks on one machine pass messages through these files, and one that waits only reads them.
bool Traffic::HasMpiFlowed(const std::vector<ProcessRef>& processes) {
  static const LazyRE2 kSegment = {R"(^/.*/(vader|sm)_segment\.[^ ]*$)", RE2::Latin1};
  constexpr size_t kMostSegments = 4;
  constexpr size_t kLongestPart = 1024 * 1024UL;
  const std::map<std::string, size_t> earlier = std::exchange(segments_, {});
  for (const ProcessRef& process : processes) {
    if (segments_.size() >= kMostSegments) break;
    const std::string maps = ReadFile(ProcPath(process->pid, "maps")).value_or("");
    for (const MapsLine& line : maps.find("_segment.") == std::string::npos
                                    ? std::vector<MapsLine>()
                                    : ReadMaps(process->pid)) {
      if (segments_.size() < kMostSegments && RE2::PartialMatch(line.path, *kSegment) &&
          !segments_.contains(line.path))
        segments_[line.path] =
            std::hash<std::string>()(ReadAt(Fd::Open(line.path, O_RDONLY).Get(), 0, kLongestPart));
    }
  }
  return std::ranges::any_of(segments_, [&](const auto& one) {
    return earlier.contains(one.first) && earlier.at(one.first) != one.second;
  });
}

// To follow a file that grows is to poll a log.
bool Traffic::HasReadOn(const std::vector<ProcessRef>& processes) {
  const auto earlier = std::exchange(positions_, {});
  bool any = false;
  for (const ProcessRef& process : processes) {
    for (const int fd : NumberedEntries(ProcPath(process->pid, "fd"))) {
      struct stat file{};
      if (stat(ProcPath(process->pid, fmt::format("fd/{}", fd)).c_str(), &file) != 0 ||
          !S_ISREG(file.st_mode) || file.st_size == 0)
        continue;
      const std::string info =
          ReadFile(ProcPath(process->pid, fmt::format("fdinfo/{}", fd))).value_or("");
      const Position now = positions_[{process->pid, file.st_ino}] = {
          KeyedNumber(info, "pos:").value_or(0), static_cast<std::uint64_t>(file.st_size)};
      const auto before = earlier.find({process->pid, file.st_ino});
      any = any || (before != earlier.end() && before->second.size == now.size &&
                    before->second.offset < now.offset);
    }
  }
  return any;
}

}  // namespace rankwatch
