#include "runner/witness/snapshot/poll_probe.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <map>
#include <ranges>

#include "runner/os/proc.h"
#include "runner/stack/frames.h"
#include "runner/text/utf8.h"
#include "runner/witness/snapshot/socket_table.h"

namespace rankwatch {

namespace {

constexpr auto kHarmlessCalls = std::to_array<std::int64_t>(
    {SYS_brk,        SYS_clock_gettime,  SYS_close,       SYS_fstat,      SYS_getcwd,
     SYS_getdents64, SYS_geteuid,        SYS_getpid,      SYS_getrandom,  SYS_getsockname,
     SYS_getsockopt, SYS_gettid,         SYS_getuid,      SYS_lseek,      SYS_madvise,
     SYS_mmap,       SYS_mprotect,       SYS_mremap,      SYS_munmap,     SYS_pread64,
     SYS_readlinkat, SYS_rt_sigprocmask, SYS_sched_yield, SYS_setsockopt, SYS_uname});

// x86-64 has older forms of the calls on paths, which take no folder.
SystemCall WithFolder(SystemCall call) {
#ifdef SYS_open
  static const std::map<std::int64_t, std::int64_t> kForms = {
      {SYS_open, SYS_openat},      {SYS_stat, SYS_newfstatat}, {SYS_lstat, SYS_newfstatat},
      {SYS_access, SYS_faccessat}, {SYS_mkdir, SYS_mkdirat},   {SYS_readlink, SYS_readlinkat}};
  if (const auto form = kForms.find(call.number); form != kForms.end())
    return {form->second,
            {static_cast<std::uint64_t>(AT_FDCWD), call.arguments[0], call.arguments[1]}};
#endif
  return call;
}

class PollProbe {
 public:
  PollProbe(pid_t pid, pid_t tid, Tracer& tracer, WaitReader& waits)
      : pid_(pid), tid_(tid), tracer_(tracer), waits_(waits) {}

  std::optional<pb::Wait> Run(bool sleeps) {
    constexpr int kMostCalls = 1000;
    constexpr int kRounds = 4;
    for (int calls = 0; calls < kMostCalls && round_ < kRounds; ++calls) {
      const std::optional<Registers> entry =
          tracer_.Advance(tid_) == Tracer::kSyscallStop ? Registers::OfThread(tid_) : std::nullopt;
      if (!entry) break;
      SystemCall call = WithFolder(entry->Call());
      if (sleeps && call.number == SYS_restart_syscall) call.number = SYS_nanosleep;
      const Answer answer = Examine(call);
      if (answer.ends || answer.result) SkipSystemCall(tid_);
      if (answer.ends || tracer_.Advance(tid_) != Tracer::kSyscallStop) break;
      if (std::optional<Registers> exit =
              answer.result ? Registers::OfThread(tid_) : std::nullopt) {
        exit->SetResult(*answer.result);
        exit->StoreInto(tid_);
      }
    }
    return Conclude();
  }

 private:
  // With neither field, the call is carried out.
  struct Answer {
    std::optional<std::int64_t> result;
    bool ends = false;
  };
  struct Question {
    pb::Wait wait;
    std::set<int> rounds;
  };

  Answer Examine(const SystemCall& call) {
    const auto argument = [&](int index) { return static_cast<int>(call.arguments.at(index)); };
    std::error_code error;
    switch (CommonFormOf(call.number)) {
      case SYS_pselect6:
        if (argument(0) != 0) return {.ends = true};
        [[fallthrough]];
      case SYS_nanosleep:
      case SYS_clock_nanosleep:
        ++round_;
        return {0};
      case SYS_read:
        return {.ends = !std::filesystem::is_regular_file(
                    ProcPath(pid_, "fd/" + std::to_string(argument(0))), error)};
      case SYS_write:
      case SYS_fchmod:
        return {call.number == SYS_write ? argument(2) : 0};
      case SYS_wait4:
        return AskForChild(argument(0), argument(2));
      case SYS_waitid:
        return AskForChild(argument(0) == P_PID ? argument(1) : 0, argument(3));
      case SYS_kill:
        if (argument(1) != 0) return {.ends = true};
        AskForChild(argument(0), WNOHANG);
        return {kill(argument(0), 0) == 0 ? 0 : -errno};
      case SYS_flock:
        return AskForLock(argument(0), argument(1) & LOCK_NB);
      case SYS_fcntl:
        return argument(1) == F_SETLK || argument(1) == F_OFD_SETLK ? AskForLock(argument(0), true)
                                                                    : Answer{};
      case SYS_socket:  // The C library does without netlink.
        return argument(0) == AF_NETLINK ? Answer{-EAFNOSUPPORT} : Answer{};
      case SYS_bind:
        return {0};
      case SYS_connect:
        return AskForPort(Endpoint::InProcess(tid_, call.arguments[1]));
      case SYS_ioctl:
        return argument(1) == FIONBIO || argument(1) == FIOCLEX ? Answer{} : Answer{-ENOTTY};
      case SYS_futex:
        return {.ends = (argument(1) & FUTEX_CMD_MASK) != FUTEX_WAKE};
      case SYS_newfstatat:
      case SYS_statx:
      case SYS_faccessat:
      case SYS_faccessat2:
        return AskForFile(call, 0);
      case SYS_mkdirat:
        return AskForFile(call, O_CREAT | O_EXCL);
      case SYS_openat:
        return AskForFile(call, argument(2));
      default:
        return {.ends = std::ranges::count(kHarmlessCalls, call.number) == 0};
    }
  }

  pb::Wait& Ask(pb::Wait::Kind kind, const std::string& detail) {
    Question& question = questions_[{kind, detail}];
    question.rounds.insert(round_);
    question.wait.set_kind(kind);
    question.wait.set_detail(ValidText(detail));
    question.wait.set_polls(true);
    return question.wait;
  }

  Answer AskForChild(pid_t child, int options) {
    if (!(options & WNOHANG)) return {.ends = true};
    pb::Wait& wait = Ask(pb::Wait::CHILD, "");
    if (child > 0 && std::ranges::count(wait.peers(), child) == 0) wait.add_peers(child);
    return {0};
  }

  Answer AskForLock(int fd, bool tries) {
    const pb::Wait lock = waits_.OnFileLock(pid_, fd);
    if (!tries || lock.peers().empty()) return {.ends = true};
    *Ask(pb::Wait::FILE_LOCK, lock.detail()).mutable_peers() = lock.peers();
    return {-EWOULDBLOCK};
  }

  Answer AskForPort(const Endpoint& endpoint) {
    if (endpoint.port == 0) return {-ECONNREFUSED};
    pb::Wait& wait = Ask(pb::Wait::PORT, endpoint.Text());
    for (const TcpSocket& listener : TcpListeners()) {
      if (listener.local.port != endpoint.port) continue;
      const std::vector<pid_t> holders =
          waits_.HoldersOf(listener.inode, Descriptor::Kind::kSocket, pid_);
      wait.mutable_peers()->Assign(holders.begin(), holders.end());
    }
    return {-ECONNREFUSED};
  }

  Answer AskForFile(const SystemCall& call, int flags) {
    const std::string path = ReadPath(tid_, static_cast<int>(call.arguments[0]), call.arguments[1]);
    if (path.empty() || path.starts_with("/proc/") || path.starts_with("/etc/"))
      return {.ends = (flags & (O_CREAT | O_TRUNC)) != 0};
    struct stat file{};
    const bool exists = stat((ProcPath(pid_, "root").string() + path).c_str(), &file) == 0;
    if (exists ? (flags & O_TRUNC) && !(flags & O_EXCL) && file.st_size > 0
               : (flags & O_CREAT) != 0)
      return {.ends = true};
    pb::Wait& wait = Ask(exists ? pb::Wait::PRESENT_FILE : pb::Wait::MISSING_FILE, path);
    if (!exists) return {};
    const std::vector<pid_t> holders =
        waits_.HoldersOf(file.st_ino, Descriptor::Kind::kOther, pid_);
    wait.mutable_peers()->Assign(holders.begin(), holders.end());
    wait.set_file_age_s(std::difftime(std::time(nullptr), file.st_mtime));
    return flags & O_EXCL ? Answer{-EEXIST} : Answer{};
  }

  // A loop that waits for one thing often checks on its child besides, and reads some settings.
  std::optional<pb::Wait> Conclude() {
    std::erase_if(questions_, [](const auto& one) { return one.second.rounds.size() < 2; });
    const auto count_of = [&](pb::Wait::Kind kind) {
      return std::ranges::count_if(questions_,
                                   [&](const auto& one) { return one.first.first == kind; });
    };
    const bool has_one_file =
        count_of(pb::Wait::MISSING_FILE) + count_of(pb::Wait::PRESENT_FILE) == 1;
    for (const pb::Wait::Kind kind : {pb::Wait::FILE_LOCK, pb::Wait::PORT, pb::Wait::MISSING_FILE,
                                      pb::Wait::PRESENT_FILE, pb::Wait::CHILD}) {
      const bool is_file = kind == pb::Wait::MISSING_FILE || kind == pb::Wait::PRESENT_FILE;
      if (count_of(kind) > 0 && (!is_file || has_one_file))
        return questions_.lower_bound({kind, ""})->second.wait;
    }
    return std::nullopt;
  }

  pid_t pid_;
  pid_t tid_;
  Tracer& tracer_;
  WaitReader& waits_;
  int round_ = 0;  // The sleeps so far.
  std::map<std::pair<pb::Wait::Kind, std::string>, Question> questions_;
};

}  // namespace

std::optional<pb::Wait> ProbePolling(pid_t pid, const pb::Thread& thread, Tracer& tracer,
                                     WaitReader& waits) {
  const bool sleeps = thread.wait().kind() == pb::Wait::SLEEP;
  // One that is awake may be between two sleeps, unless it is deep in a library.
  const bool is_between = thread.wait().kind() == pb::Wait::RUNNING &&
                          OwnNativeFrames(thread.native_stack()).size() <= 2;
  if ((!sleeps && !is_between) || CommunicationEntry(thread.native_stack())) return std::nullopt;
  // A write to a mapped file takes no system call.
  const auto is_lasting = [](const MapsLine& line) {
    return line.permissions == "rw-s" && !line.path.starts_with("/dev/") &&
           !line.path.ends_with("(deleted)") && line.path.starts_with('/');
  };
  if (std::ranges::any_of(ReadMaps(pid), is_lasting)) return std::nullopt;
  return PollProbe(pid, thread.tid(), tracer, waits).Run(sleeps);
}

}  // namespace rankwatch
