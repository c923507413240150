// The kernel's counts of OOM kills.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace rankwatch {

// One memory cgroup, v1 or v2.
class MemoryCgroup {
 public:
  // Empty when the process is gone or its cgroup is not mounted here.
  static std::optional<MemoryCgroup> OfProcess(pid_t pid);

  // The same from the text of /proc/PID/cgroup and /proc/self/mountinfo.
  static std::optional<MemoryCgroup> Locate(std::string_view cgroups, std::string_view mounts);

  const std::filesystem::path& Folder() const { return folder_; }

  // Of the cgroup or, on v2, of the nearest one above that has the memory controller.
  std::optional<std::uint64_t> OomKills() const;

  // The tightest limit of the cgroup and those above it; 0 when there is none.
  std::uint64_t LimitBytes() const;

 private:
  MemoryCgroup(std::filesystem::path mount, std::filesystem::path folder, bool v1)
      : mount_(std::move(mount)), folder_(std::move(folder)), v1_(v1) {}

  std::filesystem::path mount_;
  std::filesystem::path folder_;
  bool v1_;
};

// Since boot, in all cgroups.
std::optional<std::uint64_t> HostOomKills();

}  // namespace rankwatch
