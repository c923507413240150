#include "runner/witness/snapshot/thread_wait.h"

#include <fmt/format.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>

#include "runner/os/proc.h"
#include "runner/text/utf8.h"
#include "runner/witness/arch/registers.h"
#include "runner/witness/snapshot/socket_table.h"

namespace rankwatch {
namespace {

constexpr size_t kMostPolled = 256;

pb::Wait Waiting(pb::Wait::Kind kind, pid_t peer = 0) {
  pb::Wait wait;
  wait.set_kind(kind);
  if (peer > 0) wait.add_peers(peer);
  return wait;
}

bool IsThreadOf(pid_t pid, pid_t tid) {
  std::error_code error;
  return tid > 0 && std::filesystem::exists(ProcPath(pid, fmt::format("task/{}", tid)), error);
}

std::vector<int> PolledBy(pid_t tid, const BlockedCall& call) {
  std::vector<int> fds;
  for (size_t i = 0; i < std::min<size_t>(call.arguments[1], kMostPolled); ++i) {
    const auto request = ReadValue<pollfd>(tid, call.arguments[0] + (i * sizeof(pollfd)));
    if (request) fds.push_back(request->fd);
  }
  return fds;
}

std::vector<int> SelectedBy(pid_t tid, const BlockedCall& call) {
  std::vector<int> fds;
  const auto readable = ReadValue<fd_set>(tid, call.arguments[1]);
  for (int fd = 0; readable && fd < std::min(static_cast<int>(call.arguments[0]), FD_SETSIZE);
       ++fd) {
    if (FD_ISSET(fd, &*readable)) fds.push_back(fd);
  }
  return fds;
}

std::vector<int> WatchedBy(pid_t pid, int epoll) {
  static const LazyRE2 kTarget = {R"(tfd: +(\d+))"};
  const std::string info = ReadFile(ProcPath(pid, fmt::format("fdinfo/{}", epoll))).value_or("");
  std::vector<int> fds;
  re2::StringPiece rest(info);
  for (int fd = 0; RE2::FindAndConsume(&rest, *kTarget, &fd);) fds.push_back(fd);
  return fds;
}

// A timed call that was once interrupted goes on under another number, with the same arguments.
std::int64_t NumberOf(pid_t tid, const BlockedCall& call) {
  if (call.number != SYS_restart_syscall) return CommonFormOf(call.number);
  const std::string function = ReadFile(ProcPath(tid, "wchan")).value_or("");
  if (function.find("poll") != std::string::npos) return SYS_ppoll;
  if (function.find("futex") != std::string::npos) return SYS_futex;
  return function.find("nanosleep") != std::string::npos ? SYS_nanosleep : call.number;
}

bool HoldsLock(pid_t pid, std::uint64_t inode) {
  const RE2 lock(fmt::format(R"((?m)^lock:.*:{} )", inode));
  return std::ranges::any_of(NumberedEntries(ProcPath(pid, "fdinfo")), [&](int fd) {
    return RE2::PartialMatch(ReadFile(ProcPath(pid, fmt::format("fdinfo/{}", fd))).value_or(""),
                             lock);
  });
}

}  // namespace

pb::Wait WaitReader::Read(pid_t pid, pid_t tid) {
  const char state = ReadStat(tid).value_or(ProcStat{}).state;
  if (state == 'D') {
    pb::Wait wait = Waiting(pb::Wait::DISK);
    wait.set_detail(ValidText(ReadFile(ProcPath(tid, "wchan")).value_or("")));
    return wait;
  }
  const std::optional<BlockedCall> call = ReadBlockedCall(tid);
  if (!call) return Waiting(state == 'R' ? pb::Wait::RUNNING : pb::Wait::UNKNOWN);
  const auto first = static_cast<int>(call->arguments[0]);
  switch (NumberOf(tid, *call)) {
    case -1:
    case SYS_sched_yield:
      return Waiting(pb::Wait::RUNNING);
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return Waiting(pb::Wait::SLEEP);
    case SYS_wait4:
      return Waiting(pb::Wait::CHILD, first);
    case SYS_waitid:
      return Waiting(pb::Wait::CHILD, first == P_PID ? static_cast<pid_t>(call->arguments[1]) : 0);
    case SYS_futex:
      return OnFutex(pid, tid, *call);
    case SYS_read:
    case SYS_readv:
      return OnDescriptor(pid, first, false);
    case SYS_write:
    case SYS_writev:
      return OnDescriptor(pid, first, true);
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
      return Waiting(pb::Wait::SOCKET);
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_sendmsg:
    case SYS_sendto:
      return OnDescriptor(pid, first, false);
    case SYS_ppoll:
      return OnSeveral(pid, PolledBy(tid, *call));
    case SYS_pselect6:
      return OnSeveral(pid, SelectedBy(tid, *call));
    case SYS_epoll_pwait:
      return OnSeveral(pid, WatchedBy(pid, first));
    case SYS_flock:
    case SYS_fcntl:
      return OnFileLock(pid, first);
    default:
      return Waiting(pb::Wait::UNKNOWN);
  }
}

pb::Wait WaitReader::OnDescriptor(pid_t pid, int fd, bool writing) {
  const Descriptor descriptor = ReadDescriptor(pid, fd).value_or(Descriptor{});
  if (descriptor.kind == Descriptor::Kind::kOther) return Waiting(pb::Wait::UNKNOWN);
  pb::Wait wait = Waiting(writing ? pb::Wait::PIPE_WRITE : pb::Wait::PIPE_READ);
  if (descriptor.kind == Descriptor::Kind::kSocket) wait.set_kind(pb::Wait::SOCKET);
  AddPeers(wait, pid, descriptor, writing);
  return wait;
}

pb::Wait WaitReader::OnSeveral(pid_t pid, const std::vector<int>& fds) {
  if (fds.empty()) return Waiting(pb::Wait::SLEEP);
  pb::Wait wait = Waiting(pb::Wait::POLL);
  for (const int fd : fds) {
    const Descriptor descriptor = ReadDescriptor(pid, fd).value_or(Descriptor{});
    if (descriptor.kind == Descriptor::Kind::kSocket && fds.size() == 1) {
      wait.set_kind(pb::Wait::SOCKET);
    }
    if (descriptor.kind != Descriptor::Kind::kOther)
      AddPeers(wait, pid, descriptor, !descriptor.reads);
  }
  return wait;
}

// pthread_join waits on a word that holds the thread's id, and a mutex names its owner.
pb::Wait WaitReader::OnFutex(pid_t pid, pid_t tid, const BlockedCall& call) {
  constexpr int kContended = 2;
  const auto expected = static_cast<pid_t>(call.arguments[2]);
  if (expected != tid && expected > kContended && IsThreadOf(pid, expected)) {
    return Waiting(pb::Wait::THREAD, expected);
  }
  const auto mutex = ReadValue<pthread_mutex_t>(tid, call.arguments[0]);
  if (expected == kContended && mutex && IsThreadOf(pid, mutex->__data.__owner)) {
    pb::Wait wait = Waiting(pb::Wait::THREAD, mutex->__data.__owner);
    wait.set_detail("mutex");
    return wait;
  }
  pb::Wait wait = Waiting(pb::Wait::LOCK);
  if (call.arguments[1] & FUTEX_PRIVATE_FLAG) return wait;
  for (const MapsLine& own : SharedMappingsOf(pid)) {
    if (!own.Holds(call.arguments[0])) continue;
    for (const ProcessRef& other : tree_.All()) {
      if (other->pid != pid &&
          std::ranges::count(SharedMappingsOf(other->pid), own.inode, &MapsLine::inode) > 0)
        wait.add_peers(other->pid);
    }
  }
  return wait;
}

void WaitReader::AddPeers(pb::Wait& wait, pid_t pid, const Descriptor& descriptor, bool writing) {
  std::uint64_t inode = descriptor.inode;
  if (descriptor.kind == Descriptor::Kind::kSocket) {
    if (!socket_peers_) socket_peers_ = SocketPeers();
    inode = (*socket_peers_)[inode];
  }
  for (auto [one, end] = Descriptors().equal_range(inode); one != end; ++one) {
    const auto& [peer, held] = one->second;
    if (peer != pid && held.kind == descriptor.kind && (writing ? held.reads : held.writes) &&
        std::ranges::count(wait.peers(), peer) == 0)
      wait.add_peers(peer);
  }
}

std::vector<pid_t> WaitReader::HoldersOf(std::uint64_t inode, Descriptor::Kind kind, pid_t pid) {
  std::set<pid_t> holders;
  for (auto [one, end] = Descriptors().equal_range(inode); one != end; ++one) {
    if (one->second.first != pid && one->second.second.kind == kind)
      holders.insert(one->second.first);
  }
  return {holders.begin(), holders.end()};
}

const std::multimap<std::uint64_t, std::pair<pid_t, Descriptor>>& WaitReader::Descriptors() {
  if (descriptors_) return *descriptors_;
  descriptors_.emplace();
  for (const ProcessRef& process : tree_.All()) {
    for (const Descriptor& held : ReadDescriptors(process->pid))
      descriptors_->emplace(held.inode, std::pair(process->pid, held));
  }
  return *descriptors_;
}

const std::vector<MapsLine>& WaitReader::SharedMappingsOf(pid_t pid) {
  const auto [known, is_new] = shared_mappings_.try_emplace(pid);
  if (is_new) {
    known->second = ReadMaps(pid);
    std::erase_if(known->second, [](const MapsLine& line) { return line.permissions != "rw-s"; });
  }
  return known->second;
}

pb::Wait WaitReader::OnFileLock(pid_t pid, int fd) {
  const std::string link = fmt::format("fd/{}", fd);
  struct stat file{};
  stat(ProcPath(pid, link).c_str(), &file);
  pid_t owner = 0;
  const RE2 holder(fmt::format(R"((?m)^\d+: \w+ +\w+ +\w+ +(\d+) \w+:\w+:{} )", file.st_ino));
  RE2::PartialMatch(ReadFile("/proc/locks").value_or(""), holder, &owner);
  pb::Wait wait = Waiting(pb::Wait::FILE_LOCK, owner);
  wait.set_detail(ValidText(ReadLink(pid, link)));
  // /proc/locks names who took the lock, whereas it stays with whoever has that descriptor.
  std::vector<pid_t> holders = HoldersOf(file.st_ino, Descriptor::Kind::kOther, pid);
  std::erase_if(holders, [&](pid_t other) { return !HoldsLock(other, file.st_ino); });
  if (!holders.empty() || (owner == pid && !HoldsLock(pid, file.st_ino)))
    wait.mutable_peers()->Assign(holders.begin(), holders.end());
  return wait;
}

}  // namespace rankwatch
