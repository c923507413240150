#include "runner/witness/sources/gpu/gpu_tenancy.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <string>

namespace rankwatch {
namespace {

bool SharesItsGpus(const pb::WorkerSpec& spec) {
  const pb::GpuNeed& need = spec.entry().gpus();
  return spec.entry().ranks() > 1 && !spec.gpus().empty() &&
         (need.kind() != pb::GpuNeed::COUNT || spec.gpus_size() > need.count());
}

off_t TenancyByte(const pb::WorkerSpec& spec) {
  const std::string key = fmt::format("{} {}", spec.core_folder(), fmt::join(spec.gpus(), ","));
  return static_cast<off_t>(std::hash<std::string>()(key) >> 2U);
}

// Returns the type of lock that the call leaves in its argument.
short LockTenancy(const Fd& file, int command, short type, off_t byte) {
  struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return fcntl(file.Get(), command, &lock) == 0 ? lock.l_type : static_cast<short>(F_UNLCK);
}

}  // namespace

GpuTenancy::GpuTenancy(const pb::WorkerSpec& spec)
    : has_peers_(SharesItsGpus(spec)), byte_(TenancyByte(spec)) {
  if (!has_peers_) return;
  file_ = Fd::Open("/dev/null", O_RDONLY);
  LockTenancy(file_, F_OFD_SETLK, F_RDLCK, byte_);
  LookForPeers();
}

bool GpuTenancy::LookForPeers() {
  const bool is_there = has_peers_ && LockTenancy(file_, F_OFD_GETLK, F_WRLCK, byte_) != F_UNLCK;
  saw_peer_ = saw_peer_ || is_there;
  return is_there;
}

bool GpuTenancy::Leave() {
  if (!has_peers_) return true;
  // In this order, so that of two that leave at once, at least one finds the other gone.
  LockTenancy(file_, F_OFD_SETLK, F_UNLCK, byte_);
  return !LookForPeers() && saw_peer_;
}

}  // namespace rankwatch
