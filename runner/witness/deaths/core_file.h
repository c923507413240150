// The facts of a death, from an ELF core file.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "proto/process.pb.h"

namespace rankwatch {

struct CoreHeading {
  pid_t pid = 0;
  bool whole = false;  // Not cut off by a size limit or a full disk.
};

// Empty for anything but a core file of this machine's kind.
std::optional<CoreHeading> ReadCoreHeading(const std::filesystem::path& path);

// What a tracing witness would have recorded, as far as the core tells. Libraries are read from
// their paths on this machine. Throws InputError for a file that is no such core.
pb::Ending ReadCore(const std::filesystem::path& path);

}  // namespace rankwatch
