// The pipes and sockets that another process holds.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace rankwatch {

struct Descriptor {
  enum class Kind { kPipe, kSocket, kOther };
  Kind kind = Kind::kOther;
  std::uint64_t inode = 0;
  bool reads = false;
  bool writes = false;
};

// Empty when it is not open or cannot be seen.
std::optional<Descriptor> ReadDescriptor(pid_t pid, int fd);

std::vector<Descriptor> ReadDescriptors(pid_t pid);

bool HoldsSocket(pid_t pid, std::uint64_t inode);

}  // namespace rankwatch
