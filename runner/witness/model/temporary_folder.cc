#include "runner/witness/model/temporary_folder.h"

#include <sys/statvfs.h>

#include <filesystem>

#include "runner/text/utf8.h"

namespace rankwatch {

std::optional<std::string> FullTemporaryFolderPhrase() {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(ignored);
  struct statvfs room{};
  if (statvfs(folder.c_str(), &room) != 0) return std::nullopt;
  // A file system with no limit counts nothing.
  if ((room.f_blocks == 0 || room.f_bavail > 0) && (room.f_files == 0 || room.f_favail > 0))
    return std::nullopt;
  return "the temporary folder " + ValidText(folder.string()) + " is full";
}

}  // namespace rankwatch
