#include "runner/os/draft_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "runner/os/fd.h"

namespace rankwatch {

DraftFile::DraftFile(std::filesystem::path path, std::string_view bytes)
    : DraftFile(std::move(path), [&](const Sink& write) { write(bytes); }) {}

DraftFile::DraftFile(std::filesystem::path path, const std::function<void(const Sink&)>& produce)
    : path_(std::move(path)),
      draft_(path_.parent_path() / ("." + path_.filename().string() + ".new")) {
  Fd file = Fd::Open(draft_, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  int error = file ? 0 : errno;
  produce([&](std::string_view bytes) {
    if (error == 0 && !WriteAll(file.Get(), bytes)) error = errno;
  });
  // NFS tells of a full disk only when the file is closed.
  if (error == 0 && close(file.Release()) != 0) error = errno;
  if (error == 0) return;
  unlink(draft_.c_str());
  throw std::system_error(error, std::generic_category(), "cannot write " + path_.string());
}

DraftFile::DraftFile(DraftFile&& other) noexcept
    : path_(std::move(other.path_)), draft_(std::exchange(other.draft_, {})) {}

DraftFile::~DraftFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void DraftFile::Commit() {
  if (rename(draft_.c_str(), path_.c_str()) != 0) ThrowErrno("cannot write " + path_.string());
  draft_.clear();
}

}  // namespace rankwatch
