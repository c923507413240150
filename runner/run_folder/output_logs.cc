#include "runner/run_folder/output_logs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace rankwatch {

void OutputLogs::Append(const std::filesystem::path& file, std::string_view bytes) {
  Log& log = open_[file];
  if (!log.file) {
    log.file = Fd::Open(file, O_RDWR | O_CREAT | O_APPEND);
    if (!log.file) ThrowErrno("cannot write " + file.string());
    log.limit = kept_ < limits_.in_all ? limits_.each : limits_.each_later;
    log.printed = log.size = RegularFileSize(log.file.Get()).value_or(0);
  }
  log.size += bytes.size();
  log.printed += bytes.size();
  if (!WriteAll(log.file.Get(), bytes) || (log.size > log.limit && !log.CutMiddle()))
    ThrowErrno("cannot write " + file.string());
}

void OutputLogs::Close(const std::filesystem::path& file) {
  if (const auto log = open_.extract(file)) kept_ += log.mapped().size;
}

void OutputLogs::Remove(const std::filesystem::path& file) {
  Close(file);
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(file, error);
  if (!error && std::filesystem::remove(file, error)) kept_ -= std::min(kept_, size);
}

bool OutputLogs::Log::CutMiddle() {
  const std::uint64_t head = limit / 4 * 3;
  const std::string tail = ReadAt(file.Get(), size - (limit / 8), limit / 8);
  const std::string mark = fmt::format("\n[rankwatch: {} bytes of output are left out here]\n",
                                       printed - head - tail.size());
  size = head + mark.size() + tail.size();
  return ftruncate(file.Get(), static_cast<off_t>(head)) == 0 && WriteAll(file.Get(), mark) &&
         WriteAll(file.Get(), tail);
}

}  // namespace rankwatch
