#include "runner/witness/sources/recorder/ring_mapping.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "runner/os/fd.h"
#include "worker/recorder/ring.h"

namespace rankwatch {

std::optional<RingMapping> RingMapping::Of(int fd) {
  const int seals = fcntl(fd, F_GET_SEALS);
  struct statfs system{};
  // Huge pages can be sealed too, and can run out.
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstatfs(fd, &system) != 0 ||
      system.f_type != TMPFS_MAGIC || RegularFileSize(fd) != sizeof(ring::Ring)) {
    return std::nullopt;
  }
  void* pages = mmap(nullptr, sizeof(ring::Ring), PROT_READ, MAP_SHARED, fd, 0);
  if (pages == MAP_FAILED) return std::nullopt;
  return RingMapping(static_cast<char*>(pages));
}

std::string_view RingMapping::Bytes() const { return {pages_.get(), sizeof(ring::Ring)}; }

void RingMapping::Rest() const { madvise(pages_.get(), sizeof(ring::Ring), MADV_DONTNEED); }

void RingMapping::Unmap::operator()(char* pages) const { munmap(pages, sizeof(ring::Ring)); }

}  // namespace rankwatch
