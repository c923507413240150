#include "runner/os/folder_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>

namespace rankwatch {

bool FolderWatch::Add(const std::filesystem::path& folder) {
  if (!fd_) fd_ = Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  const int watch = inotify_add_watch(fd_.Get(), folder.c_str(), events_);
  if (watch >= 0) folders_[watch] = folder;
  return watch >= 0;
}

FolderWatch::Changes FolderWatch::Take() {
  Changes changes;
  alignas(inotify_event) std::array<char, 4096> buffer;
  for (ssize_t got = 0; fd_ && (got = read(fd_.Get(), buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < got;) {
      const auto* change = reinterpret_cast<const inotify_event*>(&buffer.at(at));
      at += sizeof(inotify_event) + change->len;
      if (change->mask & IN_Q_OVERFLOW) changes.overflowed = true;
      if (change->len > 0) changes.files.push_back(folders_[change->wd] / change->name);
    }
  }
  return changes;
}

}  // namespace rankwatch
