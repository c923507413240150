#include "runner/witness/sources/nccl/nccl_pipe.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "runner/os/proc.h"
#include "runner/os/process/detached_process.h"

namespace rankwatch {

NcclPipe::NcclPipe(const std::filesystem::path& path) : path_(path) {
  // Open for writing too, so that it never reads as ended.
  if (mkfifo(path.c_str(), S_IRUSR | S_IWUSR) == 0) pipe_ = Fd::Open(path, O_RDWR | O_NONBLOCK);
}

std::vector<NcclLine> NcclPipe::Take() {
  std::array<char, 65536> buffer;  // All that a pipe holds.
  const ssize_t got = read(pipe_.Get(), buffer.data(), buffer.size());
  if (got <= 0) return {};
  return SplitNcclLines(text_.Append({buffer.data(), static_cast<size_t>(got)}));
}

void NcclPipe::MergeInto(int other) {
  pipe_.Close();
  std::filesystem::remove(path_);
  std::filesystem::create_symlink(ProcPath(getpid(), "fd") / std::to_string(other), path_);
}

void NcclPipe::Bequeath() const {
  const Fd reader = Fd::Open(path_, O_RDONLY | O_NONBLOCK);
  RunDetached({reader.Get()}, [&] {
    fcntl(reader.Get(), F_SETFL, 0);
    std::array<char, 4096> buffer;
    while (read(reader.Get(), buffer.data(), buffer.size()) > 0) {
    }
  });
}

}  // namespace rankwatch
