#include "runner/witness/sources/nccl/nccl_user_log.h"

#include <fcntl.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <map>

#include "runner/os/host_name.h"
#include "runner/os/proc.h"
#include "runner/witness/sources/nccl/nccl_settings.h"
#include "runner/witness/unwind/unwinder.h"

namespace rankwatch {
namespace {

constexpr size_t kMostOfNcclLog = 16 * 1024UL * 1024;

// NCCL_DEBUG_FILE's %h is the host's short name, and %p the pid.
std::string ExpandLogName(const std::string& pattern, pid_t pid) {
  const std::string host = HostName();
  const std::map<std::string, std::string> meanings = {
      {"%%", "%"}, {"%h", host.substr(0, host.find('.'))}, {"%p", std::to_string(pid)}};
  std::string name;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const auto meaning = meanings.find(pattern.substr(at, 2));
    name += meaning == meanings.end() ? pattern.substr(at, 1) : meaning->second;
    if (meaning != meanings.end()) ++at;
  }
  return name;
}

std::vector<NcclLine> WarningsOf(pid_t pid, std::string_view lines) {
  std::vector<NcclLine> warnings = FindNcclWarnings(lines);
  std::erase_if(warnings, [&](const NcclLine& line) { return line.pid != pid; });
  return warnings;
}

}  // namespace

std::vector<NcclLine> NcclUserLog::ReadOwnFile() {
  if (!file_) {
    const std::string name = ExpandLogName(Variable("NCCL_DEBUG_FILE").value_or(""), pid_);
    const std::filesystem::path path =
        name.starts_with('/') ? ProcPath(pid_, "root" + name) : ProcPath(pid_, "cwd/" + name);
    // Not /dev/stderr and its like, and not an old file that this process has left alone.
    const auto is_it = [&](int fd) {
      std::error_code error;
      return fd > STDERR_FILENO &&
             std::filesystem::equivalent(ProcPath(pid_, "fd") / std::to_string(fd), path, error);
    };
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error) ||
        std::ranges::none_of(NumberedEntries(ProcPath(pid_, "fd")), is_it)) {
      return {};
    }
    file_ = Fd::Open(path, O_RDONLY);
  }
  const std::uint64_t size = RegularFileSize(file_.Get()).value_or(0);
  file_read_ = std::clamp<std::uint64_t>(file_read_, size - std::min(size, kMostOfNcclLog), size);
  std::string lines = ReadAt(file_.Get(), file_read_, size - file_read_);
  lines.erase(lines.rfind('\n') + 1);
  file_read_ += lines.size();
  return WarningsOf(pid_, lines);
}

std::vector<NcclLine> NcclUserLog::ReadStdoutBuffer() {
  FindCLibrary();
  const FILE stream = ReadValue<FILE>(pid_, stdout_).value_or(FILE{});
  const auto read = [&](const char* from, const char* to) {
    const auto size = static_cast<size_t>(to - from);
    return size > kMostOfNcclLog ? ""
                                 : ReadMemory(pid_, reinterpret_cast<std::uint64_t>(from), size);
  };
  std::string lines = read(stream._IO_write_base, stream._IO_write_ptr);
  lines.erase(lines.rfind('\n') + 1);
  const std::string old = std::exchange(buffered_, lines);
  if (!old.empty() && lines.starts_with(old)) return WarningsOf(pid_, lines.substr(old.size()));
  // A buffer that ran full has cut a line in two, and still ends with its first half.
  std::string half = read(stream._IO_write_ptr, stream._IO_buf_end);
  half.erase(0, std::min(half.rfind('\n'), half.size() - 1) + 1);
  if (lines.empty() || half.find('\0') != std::string::npos || half == cut_half_)
    return WarningsOf(pid_, lines);
  new_cut_half_ = cut_half_ = half;
  return WarningsOf(pid_, half + lines);
}

bool NcclUserLog::DivertsOwnLog() {
  if (!diverts_own_log_) {
    const std::optional<std::string> level = Variable("NCCL_DEBUG");
    if (level && Variable("NCCL_DEBUG_FILE").value_or("").ends_with(kNcclPipeName))
      diverts_own_log_ = *level != kOwnNcclLevel;
  }
  return diverts_own_log_.value_or(false);
}

std::optional<std::string> NcclUserLog::Variable(const std::string& name) {
  FindCLibrary();
  std::vector<std::string> environment = ReadStrings(pid_, environ_, PATH_MAX);
  if (environment.empty()) environment = ReadWords(pid_, "environ");
  for (const std::string& assignment : environment) {
    if (assignment.starts_with(name + "=")) return assignment.substr(name.size() + 1);
  }
  return std::nullopt;
}

void NcclUserLog::FindCLibrary() {
  if (stdout_ != 0) return;
  Unwinder modules(pid_);
  environ_ = modules.CLibraryAddress("__environ").value_or(0);
  stdout_ = modules.CLibraryAddress("_IO_2_1_stdout_").value_or(1);
}

}  // namespace rankwatch
