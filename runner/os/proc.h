// What /proc says of a process or thread. Every reader gives an empty result once it is gone.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rankwatch {

std::filesystem::path ProcPath(pid_t pid, std::string_view file);

// The numbers among a folder's names: pids in /proc, tids in task/, descriptors in fd/.
std::vector<int> NumberedEntries(const std::filesystem::path& folder);

// The number after `key` at the start of a line, as in status, vmstat and cgroup files.
std::optional<std::uint64_t> KeyedNumber(std::string_view text, std::string_view key,
                                         int base = 10);

struct ProcStat {
  std::string name;
  char state = '?';
  pid_t parent = 0;
  std::uint64_t resident_bytes = 0;
  int exit_word = 0;  // A zombie's wait status.
  double user_s = 0;
  double system_s = 0;
  std::uint64_t faults = 0;
  // Of the children that it has reaped.
  double children_s = 0;
  std::uint64_t children_faults = 0;
};
std::optional<ProcStat> ReadStat(pid_t pid);
// With the times and faults of one thread alone.
std::optional<ProcStat> ReadThreadStat(pid_t pid, pid_t tid);

// The processor time of all its threads. Far cheaper than ReadStat, and exact.
std::optional<double> CpuSeconds(pid_t pid);

// The processor time that the kernel holds against RLIMIT_CPU. It counts by ticks, so on a busy
// machine it differs from that in /proc by a fifth.
std::optional<double> ChargedCpuSeconds(pid_t pid);

struct ProcStatus {
  pid_t process = 0;  // Of a thread.
  pid_t parent = 0;
  pid_t tracer = 0;
  pid_t nested_pid = 0;  // Its number in its own pid namespace, where that is not the one of /proc.
  std::uint64_t caught_signals = 0;
  std::uint64_t ignored_signals = 0;
  std::uint64_t pending_signals = 0;  // For the whole process. SIGKILL stays until it is reaped.
  std::uint64_t resident_bytes = 0;
  std::uint64_t peak_resident_bytes = 0;
  std::uint64_t virtual_bytes = 0;

  bool Catches(int signal) const { return (caught_signals >> (signal - 1)) & 1; }
  bool Ignores(int signal) const { return (ignored_signals >> (signal - 1)) & 1; }
  bool HasPending(int signal) const { return (pending_signals >> (signal - 1)) & 1; }
};
std::optional<ProcStatus> ReadStatus(pid_t tid);

// The words of cmdline or environ.
std::vector<std::string> ReadWords(pid_t pid, std::string_view file);

// Where a link such as exe or fd/2 leads.
std::string ReadLink(pid_t pid, std::string_view file);

struct MapsLine {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::uint64_t inode = 0;
  std::string permissions;
  std::string path;

  bool Holds(std::uint64_t address) const { return start <= address && address < end; }
};
std::vector<MapsLine> ReadMaps(pid_t pid);

// Where a thread that is not running entered the kernel.
struct BlockedCall {
  std::int64_t number = -1;  // -1 outside a system call.
  std::array<std::uint64_t, 6> arguments{};
  std::uint64_t stack_pointer = 0;
  std::uint64_t program_counter = 0;
};
std::optional<BlockedCall> ReadBlockedCall(pid_t tid);

// Up to `size` bytes of a process's memory.
std::string ReadMemory(pid_t pid, std::uint64_t address, size_t size);

// The path at `address`, made absolute. `folder` is a descriptor, or AT_FDCWD.
std::string ReadPath(pid_t pid, int folder, std::uint64_t address);

// False unless all was written.
bool WriteMemory(pid_t pid, std::uint64_t address, std::string_view bytes);

template <typename T>
std::optional<T> ReadValue(pid_t pid, std::uint64_t address) {
  const std::string bytes = ReadMemory(pid, address, sizeof(T));
  if (bytes.size() != sizeof(T)) return std::nullopt;
  T value;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(T));
  return value;
}

template <typename T>
bool WriteValue(pid_t pid, std::uint64_t address, const T& value) {
  return WriteMemory(pid, address, {reinterpret_cast<const char*>(&value), sizeof(T)});
}

// The strings of a `char**` variable such as `environ`, each cut at `longest` bytes. /proc shows
// only the environment that a process started with.
std::vector<std::string> ReadStrings(pid_t pid, std::uint64_t variable, size_t longest);

}  // namespace rankwatch
