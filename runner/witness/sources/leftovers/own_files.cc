#include "runner/witness/sources/leftovers/own_files.h"

#include <filesystem>

namespace rankwatch {

bool OwnFiles::Add(const std::string& path) {
  constexpr size_t kMostFiles = 65536;
  ReadRemovals();
  if (paths_.size() >= kMostFiles || !removals_.Add(std::filesystem::path(path).parent_path()))
    return false;
  paths_.insert(path);
  return true;
}

bool OwnFiles::Take(const std::string& path) {
  ReadRemovals();
  return paths_.erase(path) > 0;
}

void OwnFiles::ReadRemovals() {
  const FolderWatch::Changes removed = removals_.Take();
  if (removed.overflowed) paths_.clear();
  for (const std::filesystem::path& file : removed.files) paths_.erase(file);
}

}  // namespace rankwatch
