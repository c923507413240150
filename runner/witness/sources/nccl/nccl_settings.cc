#include "runner/witness/sources/nccl/nccl_settings.h"

#include <fmt/format.h>
#include <pwd.h>
#include <re2/re2.h>
#include <unistd.h>

#include "runner/os/fd.h"

namespace rankwatch {

NcclFiles::NcclFiles(const Invocation& invocation, const std::filesystem::path& directory) {
  const auto read = [&](const std::filesystem::path& path) {
    std::error_code error;
    // To read a pipe or a device might never end, or take away what NCCL is to read.
    if (std::filesystem::is_character_file(path, error)) return true;
    const bool is_a_pipe = std::filesystem::is_fifo(path, error);
    const std::optional<std::string> contents = is_a_pipe ? std::nullopt : ReadFile(path);
    lines += "\n" + contents.value_or("");
    return contents.has_value();
  };
  if (const std::string named = invocation.Variable("NCCL_CONF_FILE").value_or("");
      !named.empty()) {
    has_users_file = read(directory / named);
    may_change = !has_users_file || !named.starts_with('/');
  } else {
    if (const auto home = invocation.Variable("HOME")) has_users_file = read(*home + "/.nccl.conf");
    if (const passwd* user = getpwuid(getuid()))
      has_users_file |= read(std::string(user->pw_dir) + "/.nccl.conf");
  }
  read("/etc/nccl.conf");
}

std::optional<std::string> NcclFiles::Setting(const std::string& name) const {
  const size_t line = lines.find("\n" + name + "=");
  if (line == std::string::npos) return std::nullopt;
  const size_t start = line + name.size() + 2;
  return lines.substr(start, lines.find('\n', start) - start);
}

bool DivertNcclLog(Invocation& invocation, const std::filesystem::path& log, bool native) {
  auto& environment = invocation.environment;
  if (invocation.Variable("RANKWATCH_NCCL_LOG") == "off") return false;
  const NcclFiles files(invocation, {});
  if (files.may_change) return false;
  for (const char* name : {"NCCL_DEBUG", "NCCL_DEBUG_FILE", "NCCL_DEBUG_LEVELS"}) {
    if (environment.contains(name) || files.Setting(name)) return false;
  }
  const std::filesystem::path profiler = log.parent_path() / kNcclProfilerFileName;
  const bool file_is_ours = invocation.Variable("NCCL_CONF_FILE") == profiler.string();

  std::string pattern;
  for (const char letter : log.string()) pattern.append(letter == '%' ? 2 : 1, letter);
  if ((files.has_users_file && !file_is_ours) || native) {
    environment["NCCL_DEBUG"] = kOwnNcclLevel;
    environment["NCCL_DEBUG_FILE"] = pattern;
  } else {
    const std::filesystem::path file = log.parent_path() / "nccl.conf";
    ReplaceFile(file, fmt::format("NCCL_DEBUG={}\nNCCL_DEBUG_FILE={}\n{}", kOwnNcclLevel, pattern,
                                  ReadFile(profiler).value_or("")));
    environment["NCCL_CONF_FILE"] = file;
  }
  return true;
}

bool NcclWarnsOnStdout(const Invocation& invocation) {
  return !invocation.Variable("NCCL_DEBUG_FILE") &&
         RE2::FullMatch(invocation.Variable("NCCL_DEBUG").value_or(""),
                        "(?i)warn|attn|info|abort|trace");
}

}  // namespace rankwatch
