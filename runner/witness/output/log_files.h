#pragma once
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runner/witness/model/process_tree.h"

namespace rankwatch {

// Follows the files that processes have for stdout and stderr, other than those that pytest
// captures in. It keeps none open, so a test can remove or unmount them as it would alone.
class LogFiles {
 public:
  explicit LogFiles(const ProcessTree& tree) : tree_(tree) {}

  // Call before a process runs a new program. What its files hold by then is not its own.
  void NoteExec(TrackedProcess& process);
  // For a process that may have redirected its streams itself.
  void Note(const TrackedProcess& process);

  // Gives `hear` the whole lines that the files have gained.
  void Read(const std::function<void(std::string_view)>& hear);

  // The end of a process's files. That covers pytest's capfd and GoogleTest's CaptureStderr too.
  static std::string EndOf(const TrackedProcess& process);

 private:
  void NoteStream(const TrackedProcess& process, int stream, const FileId& id);

  struct Log {
    std::uint64_t read = 0;
    std::map<pid_t, int> writers;  // With their streams.
  };

  const ProcessTree& tree_;
  std::map<FileId, Log> logs_;
};

}  // namespace rankwatch
