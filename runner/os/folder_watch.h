#pragma once
#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "runner/os/fd.h"

namespace rankwatch {

// Tells which files of some folders have changed, by inotify.
class FolderWatch {
 public:
  struct Changes {
    std::vector<std::filesystem::path> files;
    bool overflowed = false;  // The kernel has dropped some.
  };

  // `events` is a mask such as IN_DELETE.
  explicit FolderWatch(std::uint32_t events) : events_(events) {}

  // False when the folder cannot be watched.
  bool Add(const std::filesystem::path& folder);
  // Readable while there are changes. Negative before the first Add.
  int Descriptor() const { return fd_.Get(); }
  // Those since the last call. Never blocks.
  Changes Take();

 private:
  std::uint32_t events_;
  Fd fd_;
  std::map<int, std::filesystem::path> folders_;  // By watch.
};

}  // namespace rankwatch
