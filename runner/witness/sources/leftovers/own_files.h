#pragma once
#include <sys/inotify.h>
#include <sys/types.h>

#include <set>
#include <string>

#include "runner/os/folder_watch.h"

namespace rankwatch {

// The names that processes of the tree have created, for as long as they are those files' names.
// Once one is removed, another job may take it.
class OwnFiles {
 public:
  // Before the file is made. False if too many are known, or its removal could not be seen.
  bool Add(const std::string& path);
  // Whether it is still the file that was made. It is forgotten either way.
  bool Take(const std::string& path);
  // Call from time to time, or the kernel's queue overflows and all are forgotten.
  void ReadRemovals();

 private:
  FolderWatch removals_{IN_DELETE | IN_MOVE};
  std::set<std::string> paths_;
};

}  // namespace rankwatch
