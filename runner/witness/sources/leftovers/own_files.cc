#include "runner/witness/sources/leftovers/own_files.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <filesystem>

namespace rankwatch {

bool OwnFiles::Add(const std::string& path) {
  constexpr size_t kMostFiles = 65536;
  if (removals_.Get() < 0) removals_ = Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  ReadRemovals();
  const std::string folder = std::filesystem::path(path).parent_path();
  const int watch = inotify_add_watch(removals_.Get(), folder.c_str(), IN_DELETE | IN_MOVE);
  if (watch < 0 || paths_.size() >= kMostFiles) return false;
  folders_[watch] = folder;
  paths_.insert(path);
  return true;
}

bool OwnFiles::Take(const std::string& path) {
  ReadRemovals();
  return paths_.erase(path) > 0;
}

void OwnFiles::ReadRemovals() {
  if (removals_.Get() < 0) return;
  alignas(inotify_event) std::array<char, 4096> buffer;
  for (ssize_t got = 0; (got = read(removals_.Get(), buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < got;) {
      const auto* change = reinterpret_cast<const inotify_event*>(&buffer.at(at));
      at += sizeof(inotify_event) + change->len;
      if (change->mask & IN_Q_OVERFLOW) paths_.clear();
      if (change->len > 0) paths_.erase(folders_[change->wd] + "/" + change->name);
    }
  }
}

}  // namespace rankwatch
