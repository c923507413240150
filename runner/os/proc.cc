#include "runner/os/proc.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <climits>
#include <sstream>

#include "runner/os/fd.h"

namespace rankwatch {
namespace {

std::istringstream Lines(pid_t pid, std::string_view file) {
  return std::istringstream(ReadFile(ProcPath(pid, file)).value_or(""));
}

std::optional<ProcStat> StatIn(std::string_view text) {
  const size_t name_start = text.find('(') + 1;
  const size_t name_end = text.rfind(')');
  if (name_end == std::string::npos || name_end + 3 > text.size()) return std::nullopt;
  std::array<std::int64_t, 53> fields{};  // By their numbers in proc(5).
  size_t at = name_end + 3;
  for (size_t number = 4; number < fields.size(); ++number, at = text.find(' ', at + 1)) {
    if (at == std::string_view::npos) return std::nullopt;
    std::from_chars(text.data() + at + 1, text.data() + text.size(), fields.at(number));
  }
  const auto seconds = [](std::int64_t ticks) {
    return static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
  };
  return ProcStat{.name = std::string(text.substr(name_start, name_end - name_start)),
                  .state = text[name_end + 2],
                  .parent = static_cast<pid_t>(fields[4]),
                  .resident_bytes = static_cast<std::uint64_t>(fields[24] * getpagesize()),
                  .exit_word = static_cast<int>(fields[52]),
                  .user_s = seconds(fields[14]),
                  .system_s = seconds(fields[15]),
                  .faults = static_cast<std::uint64_t>(fields[10] + fields[12]),
                  .children_s = seconds(fields[16] + fields[17]),
                  .children_faults = static_cast<std::uint64_t>(fields[11])};
}

// The low bits of a process's clock choose what it counts.
std::optional<double> SecondsOnClock(pid_t pid, unsigned kind) {
  const auto clock = static_cast<clockid_t>((~static_cast<unsigned>(pid) << 3U) | kind);
  timespec used{};
  if (clock_gettime(clock, &used) != 0) return std::nullopt;
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9);
}

pid_t NestedPidIn(std::string_view status) {
  const size_t start = status.find("\nNSpid:\t");
  if (start == std::string_view::npos) return 0;
  const std::string_view line = status.substr(start + 1, status.find('\n', start + 1) - start - 1);
  const size_t last = line.rfind('\t');
  return last == line.find('\t')
             ? 0
             : static_cast<pid_t>(KeyedNumber(line.substr(last), "").value_or(0));
}

}  // namespace

std::filesystem::path ProcPath(pid_t pid, std::string_view file) {
  return fmt::format("/proc/{}/{}", pid, file);
}

std::vector<int> NumberedEntries(const std::filesystem::path& folder) {
  std::vector<int> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error); !error && entry != end(entry);
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    int number = 0;
    if (std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc()) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

std::optional<std::uint64_t> KeyedNumber(std::string_view text, std::string_view key, int base) {
  size_t at = text.find(key);
  while (at != std::string_view::npos && at > 0 && text[at - 1] != '\n') {
    at = text.find(key, at + 1);
  }
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(" \t", at + key.size()), text.size()));
  std::uint64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number, base).ec != std::errc()) {
    return std::nullopt;
  }
  return number;
}

std::optional<ProcStat> ReadStat(pid_t pid) {
  return StatIn(ReadFile(ProcPath(pid, "stat")).value_or(""));
}

std::optional<ProcStat> ReadThreadStat(pid_t pid, pid_t tid) {
  return StatIn(ReadFile(ProcPath(pid, fmt::format("task/{}/stat", tid))).value_or(""));
}

std::optional<double> CpuSeconds(pid_t pid) {
  constexpr unsigned kScheduled = 2;
  return SecondsOnClock(pid, kScheduled);
}

std::optional<double> ChargedCpuSeconds(pid_t pid) {
  constexpr unsigned kProfiled = 0;
  return SecondsOnClock(pid, kProfiled);
}

std::optional<ProcStatus> ReadStatus(pid_t tid) {
  const std::optional<std::string> text = ReadFile(ProcPath(tid, "status"));
  if (!text) return std::nullopt;
  const auto number = [&](std::string_view key, int base = 10) {
    return KeyedNumber(*text, key, base).value_or(0);
  };
  return ProcStatus{.process = static_cast<pid_t>(number("Tgid:")),
                    .parent = static_cast<pid_t>(number("PPid:")),
                    .tracer = static_cast<pid_t>(number("TracerPid:")),
                    .nested_pid = NestedPidIn(*text),
                    .caught_signals = number("SigCgt:", 16),
                    .ignored_signals = number("SigIgn:", 16),
                    .pending_signals = number("ShdPnd:", 16),
                    .resident_bytes = number("VmRSS:") * 1024,
                    .peak_resident_bytes = number("VmHWM:") * 1024,
                    .virtual_bytes = number("VmSize:") * 1024};
}

std::vector<std::string> ReadWords(pid_t pid, std::string_view file) {
  std::istringstream stream = Lines(pid, file);
  std::vector<std::string> words;
  for (std::string word; std::getline(stream, word, '\0');) words.push_back(word);
  // A process that sets its own title pads it with NULs.
  while (!words.empty() && words.back().empty()) words.pop_back();
  return words;
}

std::string ReadLink(pid_t pid, std::string_view file) {
  std::error_code error;
  return std::filesystem::read_symlink(ProcPath(pid, file), error);
}

std::vector<MapsLine> ReadMaps(pid_t pid) {
  std::istringstream stream = Lines(pid, "maps");
  std::vector<MapsLine> maps;
  MapsLine line;
  char dash = 0;
  std::string skipped;
  while (stream >> std::hex >> line.start >> dash >> line.end >> line.permissions >> line.offset >>
         skipped >> std::dec >> line.inode) {
    std::getline(stream, line.path);
    line.path.erase(0, line.path.find_first_not_of(' '));
    maps.push_back(line);
  }
  return maps;
}

std::optional<BlockedCall> ReadBlockedCall(pid_t tid) {
  std::istringstream stream = Lines(tid, "syscall");
  BlockedCall call;
  stream >> call.number >> std::hex;
  if (call.number >= 0) {
    for (std::uint64_t& argument : call.arguments) stream >> argument;
  }
  if (!(stream >> call.stack_pointer >> call.program_counter)) return std::nullopt;
  return call;
}

std::string ReadMemory(pid_t pid, std::uint64_t address, size_t size) {
  std::string bytes(size, '\0');
  const iovec local{bytes.data(), size};
  const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
  const ssize_t got = process_vm_readv(pid, &local, 1, &remote, 1, 0);
  bytes.resize(got < 0 ? 0 : got);
  return bytes;
}

std::string ReadPath(pid_t pid, int folder, std::uint64_t address) {
  std::string path = ReadMemory(pid, address, PATH_MAX);
  path.resize(std::min(path.size(), path.find('\0')));
  if (path.empty() || path.starts_with('/')) return path;
  return ReadLink(pid, folder == AT_FDCWD ? "cwd" : "fd/" + std::to_string(folder)) + "/" + path;
}

bool WriteMemory(pid_t pid, std::uint64_t address, std::string_view bytes) {
  const Fd memory = Fd::Open(ProcPath(pid, "mem"), O_WRONLY);
  return pwrite(memory.Get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) ==
         std::ssize(bytes);
}

std::vector<std::string> ReadStrings(pid_t pid, std::uint64_t variable, size_t longest) {
  constexpr size_t kMostStrings = 4096;
  std::vector<std::string> strings;
  std::uint64_t slot = ReadValue<std::uint64_t>(pid, variable).value_or(0);
  for (; strings.size() < kMostStrings; slot += sizeof slot) {
    const std::uint64_t address = ReadValue<std::uint64_t>(pid, slot).value_or(0);
    if (address == 0) break;
    const std::string text = ReadMemory(pid, address, longest);
    strings.push_back(text.substr(0, text.find('\0')));
  }
  return strings;
}

}  // namespace rankwatch
