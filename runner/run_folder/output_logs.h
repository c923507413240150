#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string_view>

#include "runner/os/fd.h"

namespace rankwatch {

// What the files of a run's output may hold, in bytes.
struct OutputLimits {
  std::uint64_t each = 128ULL << 20;
  std::uint64_t in_all = 16ULL << 30;  // A file that is begun after that many gets `each_later`.
  std::uint64_t each_later = 1ULL << 20;
};

// The files that keep what workers print. One that passes its limit keeps the first three quarters
// of that and at least the last eighth, with a line between them that counts what is left out. It
// is so on disk at all times, since the run may be killed.
class OutputLogs {
 public:
  explicit OutputLogs(OutputLimits limits = {}) : limits_(limits) {}

  // Creates the file, or opens it again. Throws when it cannot be written.
  void Append(const std::filesystem::path& file, std::string_view bytes);

  // These pass over a file that is not there.
  void Close(const std::filesystem::path& file);
  void Remove(const std::filesystem::path& file);

 private:
  struct Log {
    Fd file;
    std::uint64_t limit = 0;
    std::uint64_t size = 0;
    std::uint64_t printed = 0;

    bool CutMiddle();
  };

  OutputLimits limits_;
  std::map<std::filesystem::path, Log> open_;
  std::uint64_t kept_ = 0;  // In the files that have been closed.
};

}  // namespace rankwatch
