#include "runner/os/process/descriptors.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "runner/os/proc.h"

namespace rankwatch {

std::optional<Descriptor> ReadDescriptor(pid_t pid, int fd) {
  const std::filesystem::path path = ProcPath(pid, fmt::format("fd/{}", fd));
  struct stat link{};
  struct stat file{};
  if (lstat(path.c_str(), &link) != 0 || stat(path.c_str(), &file) != 0) return std::nullopt;
  // The link's own permissions tell how the file was opened.
  Descriptor descriptor{.inode = file.st_ino,
                        .reads = (link.st_mode & S_IRUSR) != 0,
                        .writes = (link.st_mode & S_IWUSR) != 0};
  if (S_ISFIFO(file.st_mode)) descriptor.kind = Descriptor::Kind::kPipe;
  if (S_ISSOCK(file.st_mode)) descriptor.kind = Descriptor::Kind::kSocket;
  return descriptor;
}

std::vector<Descriptor> ReadDescriptors(pid_t pid) {
  std::vector<Descriptor> descriptors;
  for (const int fd : NumberedEntries(ProcPath(pid, "fd"))) {
    if (const auto descriptor = ReadDescriptor(pid, fd)) descriptors.push_back(*descriptor);
  }
  return descriptors;
}

bool HoldsSocket(pid_t pid, std::uint64_t inode) {
  const std::string name = fmt::format("socket:[{}]", inode);
  return std::ranges::any_of(NumberedEntries(ProcPath(pid, "fd")), [&](int fd) {
    return ReadLink(pid, fmt::format("fd/{}", fd)) == name;
  });
}

}  // namespace rankwatch
