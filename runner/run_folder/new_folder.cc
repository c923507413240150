#include "runner/run_folder/new_folder.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <system_error>

#include "runner/os/fd.h"
#include "runner/text/checksum.h"
#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLaunchMark = ".launch-";

fs::path FreshPath(const std::string& launch) {
  const fs::path runs = "rankwatch-runs";
  if (!launch.empty()) return runs / ("launch-" + ChecksumText(launch));
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return runs / fmt::format("{:%Y%m%d-%H%M%S}-{}", local, getpid());
}

[[noreturn]] void RefuseFolder(std::string_view verb, const fs::path& folder,
                               const std::string& why) {
  throw InputError(fmt::format("cannot {} the run folder {}: {}; choose another with --out", verb,
                               folder.string(), why));
}

[[noreturn]] void RefuseTaken(const fs::path& folder) {
  throw InputError(fmt::format("{} is not empty: choose a new folder for --out", folder.string()));
}

void MakeFolder(const fs::path& given) {
  const fs::path folder = given.has_filename() ? given : given.parent_path();
  std::error_code error;
  // Another exec may remove an empty rankwatch-runs in between.
  for (int tries = 3; tries > 0; --tries) {
    if (folder.has_parent_path()) fs::create_directories(folder.parent_path(), error);
    if (!error && mkdir(folder.c_str(), 0700) != 0) error.assign(errno, std::generic_category());
    if (error != std::errc::no_such_file_or_directory || tries == 1) break;
    error.clear();
  }
  if (std::error_code ignored; fs::is_directory(folder, ignored)) return;
  RefuseFolder("make", given,
               error == std::errc::file_exists ? "a file or a link to no folder is in its way"
                                               : error.message());
}

bool HasOtherMark(const fs::path& folder, const fs::path& own) {
  return std::ranges::any_of(fs::directory_iterator(folder), [&](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with(kLaunchMark) && entry.path() != own;
  });
}

}  // namespace

// Everybody leaves the mark of its launch before anything else, and whoever makes journals/ has the
// folder. A rank that comes second cannot tell who that was, unless no other launch has a mark.
fs::path TakeNewFolder(const std::optional<fs::path>& out, const std::string& launch) {
  if (out && out->empty())
    throw InputError("--out needs the name of a folder, and got an empty one");
  fs::path folder = out.value_or(FreshPath(launch));
  MakeFolder(folder);
  const fs::path mark = folder / fmt::format("{}{}", kLaunchMark, ChecksumText(launch));
  std::error_code error;
  const bool empty = fs::is_empty(folder, error);
  if (error) RefuseFolder("read", folder, error.message());
  if (!empty && (launch.empty() || !fs::exists(mark))) RefuseTaken(folder);
  const bool marked = static_cast<bool>(Fd::Open(mark, O_WRONLY | O_CREAT));
  if (marked && mkdir((folder / "journals").c_str(), 0700) == 0) return folder;
  if (errno != EEXIST) {
    const std::string why = std::generic_category().message(errno);
    if (empty) unlink(mark.c_str());
    RefuseFolder("write in", folder, why);
  }
  if (launch.empty() || HasOtherMark(folder, mark)) RefuseTaken(folder);
  return folder;
}

void RemoveFreshFolder(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  rmdir(folder.parent_path().c_str());  // A link to a folder stays.
}

}  // namespace rankwatch
