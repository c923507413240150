#include "runner/witness/deaths/core_keeper.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <glob.h>
#include <re2/re2.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <span>

#include "runner/os/fd.h"
#include "runner/os/host_name.h"
#include "runner/text/first_line.h"
#include "runner/text/phrases.h"
#include "runner/witness/deaths/core_file.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

std::string CorePattern() {
  return FirstLineOf(ReadFile("/proc/sys/kernel/core_pattern").value_or("core"));
}

// The files that the kernel may have written. Each names its process, so a loose match will do.
std::vector<fs::path> Candidates(const fs::path& directory) {
  static const LazyRE2 kSpecifier = {"%."};
  static const LazyRE2 kWildcard = {R"([*?[\\])"};
  std::string pattern = CorePattern() + "*";
  RE2::GlobalReplace(&pattern, *kSpecifier, "*");
  std::string folder = directory;
  RE2::GlobalReplace(&folder, *kWildcard, R"(\\\0)");
  glob_t found{};
  glob((fs::path(folder) / pattern).c_str(), 0, nullptr, &found);
  const std::span paths(found.gl_pathv, found.gl_pathc);
  std::vector<fs::path> candidates(paths.begin(), paths.end());
  globfree(&found);
  return candidates;
}

}  // namespace

CoreKeeper::CoreKeeper(const pb::WorkerSpec& spec)
    : budget_(spec.core_budget_bytes()), folder_(spec.core_folder()) {}

std::string CoreKeeper::Obstacle() {
  const std::string pattern = CorePattern();
  if (pattern.starts_with('|') || pattern.starts_with('@')) {
    return "Cores cannot be kept: kernel.core_pattern hands them to a program.";
  }
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  return limit.rlim_max == 0 ? "Cores cannot be kept: the hard limit on their size is 0." : "";
}

void CoreKeeper::Permit(pid_t pid) const {
  rlimit limit{};
  if (!Wanted() || prlimit(pid, RLIMIT_CORE, nullptr, &limit) != 0) return;
  limit.rlim_cur = std::min<rlim_t>(Left(), limit.rlim_max);
  prlimit(pid, RLIMIT_CORE, &limit, nullptr);
}

CoreKeeper::Kept CoreKeeper::Collect(pid_t pid, const fs::path& directory) const {
  const std::string over =
      fmt::format("its core did not fit the {} of --keep-cores", BytesPhrase(budget_));
  std::error_code error;
  for (const fs::path& path : Candidates(directory)) {
    const std::optional<CoreHeading> heading = ReadCoreHeading(path);
    if (!heading || heading->pid != pid) continue;
    // The witnesses of one node share the budget.
    fs::create_directories(folder_, error);
    const Fd lock = Fd::Open(folder_, O_RDONLY);
    flock(lock.Get(), LOCK_EX);
    const fs::path kept = folder_ / fmt::format("{}.{}.core", HostName(), pid);
    const bool fits = heading->whole && fs::file_size(path, error) <= Left();
    if (fits) fs::rename(path, kept, error);
    if (fits && error) fs::copy_file(path, kept, error);
    const Kept result = !fits   ? Kept{.why_not = over}
                        : error ? Kept{.why_not = "its core could not be kept: " + error.message()}
                                : Kept{.file = kept};
    fs::remove(path, error);
    return result;
  }
  return {.why_not = Left() < budget_ ? over : "its core was not found, or was too large to begin"};
}

std::uint64_t CoreKeeper::Left() const {
  std::uint64_t left = budget_;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, error)) {
    left -= std::min(left, entry.file_size(error));
  }
  return left;
}

}  // namespace rankwatch
