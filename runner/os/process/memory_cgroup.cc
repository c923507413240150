#include "runner/os/process/memory_cgroup.h"

#include <sstream>
#include <string>

#include "runner/os/fd.h"
#include "runner/os/proc.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

bool ListsMemory(const std::string& commas) {
  return ("," + commas + ",").find(",memory,") != std::string::npos;
}

struct Membership {
  fs::path path;
  bool v1 = false;
};

std::optional<Membership> MemoryMembership(std::string_view cgroups) {
  std::istringstream lines{std::string(cgroups)};
  std::optional<Membership> unified;
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    if (ListsMemory(controllers)) return Membership{path, true};
    if (controllers.empty()) unified = Membership{path, false};
  }
  return unified;
}

std::optional<std::uint64_t> NumberIn(const fs::path& file, std::string_view key) {
  return KeyedNumber(ReadFile(file).value_or(""), key);
}

}  // namespace

std::optional<MemoryCgroup> MemoryCgroup::OfProcess(pid_t pid) {
  return Locate(ReadFile(ProcPath(pid, "cgroup")).value_or(""),
                ReadFile("/proc/self/mountinfo").value_or(""));
}

std::optional<MemoryCgroup> MemoryCgroup::Locate(std::string_view cgroups,
                                                 std::string_view mounts) {
  const std::optional<Membership> member = MemoryMembership(cgroups);
  if (!member) return std::nullopt;
  std::istringstream lines{std::string(mounts)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string word;
    std::string root;
    std::string mount;
    std::string type;
    std::string options;
    fields >> word >> word >> word >> root >> mount;
    while (fields >> word && word != "-") {
    }
    fields >> type >> word >> options;
    if (member->v1 ? type != "cgroup" || !ListsMemory(options) : type != "cgroup2") continue;
    // A container mounts only its own part of the hierarchy.
    const fs::path below = member->path.lexically_relative(root);
    if (below.empty() || *below.begin() == "..") continue;
    return MemoryCgroup(mount, below == "." ? fs::path(mount) : mount / below, member->v1);
  }
  return std::nullopt;
}

std::optional<std::uint64_t> MemoryCgroup::OomKills() const {
  if (v1_) return NumberIn(folder_ / "memory.oom_control", "oom_kill ");
  for (fs::path folder = folder_; fs::exists(folder); folder = folder.parent_path()) {
    if (const auto kills = NumberIn(folder / "memory.events", "oom_kill ")) return kills;
    if (folder == mount_) break;
  }
  return std::nullopt;
}

std::uint64_t MemoryCgroup::LimitBytes() const {
  constexpr std::uint64_t kUnlimited = std::uint64_t{1} << 62;  // v1 has no word for it.
  std::uint64_t limit = kUnlimited;
  for (fs::path folder = folder_;; folder = folder.parent_path()) {
    const fs::path file = folder / (v1_ ? "memory.limit_in_bytes" : "memory.max");
    limit = std::min(limit, NumberIn(file, "").value_or(kUnlimited));
    if (folder == mount_) return limit == kUnlimited ? 0 : limit;
  }
}

std::optional<std::uint64_t> HostOomKills() { return NumberIn("/proc/vmstat", "oom_kill "); }

}  // namespace rankwatch
