#pragma once

#include <filesystem>
#include <vector>

#include "runner/os/fd.h"
#include "runner/witness/model/line_buffer.h"
#include "runner/witness/sources/nccl/nccl_line.h"

namespace rankwatch {

// The named pipe that a worker's NCCL logs to. Unlike a file it can be shared by every process,
// fork and copy of the library: none truncates it, and their lines do not mix.
class NcclPipe {
 public:
  // Descriptor() is negative when the pipe could not be made.
  explicit NcclPipe(const std::filesystem::path& path);

  int Descriptor() const { return pipe_.Get(); }

  // The lines that are waiting. Never blocks.
  std::vector<NcclLine> Take();

  // Makes the name lead to another pipe of this process, whose reader then gets the log.
  void MergeInto(int other);

  // Leaves a process behind that reads on while anybody has the pipe open, since a writer would
  // otherwise get SIGPIPE.
  void Bequeath() const;

 private:
  std::filesystem::path path_;
  Fd pipe_;
  LineBuffer text_;
};

}  // namespace rankwatch
