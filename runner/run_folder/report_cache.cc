#include "runner/run_folder/report_cache.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <spdlog/spdlog.h>

#include <system_error>

#include "runner/os/draft_file.h"
#include "runner/os/fd.h"

namespace rankwatch {

namespace {

constexpr const char* kCacheFile = "report.cache";

class SinkStream : public google::protobuf::io::CopyingOutputStream {
 public:
  explicit SinkStream(const DraftFile::Sink& write) : write_(write) {}

  bool Write(const void* bytes, int size) override {
    write_({static_cast<const char*>(bytes), static_cast<size_t>(size)});
    return true;
  }

 private:
  const DraftFile::Sink& write_;
};

std::uint64_t JournalBytes(const std::filesystem::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code error;
  for (const auto& item : std::filesystem::directory_iterator(folder / "journals", error)) {
    if (item.path().extension() == ".journal") bytes += item.file_size(error);
  }
  for (const auto& part : std::filesystem::directory_iterator(folder / "parts", error))
    bytes += JournalBytes(part);
  return bytes;
}

}  // namespace

void CacheReport(const std::filesystem::path& folder, pb::Report& report) {
  if (!report.complete()) {
    std::error_code ignored;
    std::filesystem::remove(folder / kCacheFile, ignored);
    return;
  }
  pb::CachedReport cached;
  cached.set_journal_bytes(JournalBytes(folder));
  cached.mutable_report()->Swap(&report);
  try {
    DraftFile(folder / kCacheFile, [&](const DraftFile::Sink& write) {
      SinkStream stream(write);
      google::protobuf::io::CopyingOutputStreamAdaptor pieces(&stream, 1 << 16);
      cached.SerializeToZeroCopyStream(&pieces);
    }).Commit();
  } catch (const std::system_error& error) {
    spdlog::warn("{}", error.what());
  }
  cached.mutable_report()->Swap(&report);
}

std::optional<pb::Report> CachedReport(const std::filesystem::path& folder) {
  pb::CachedReport cached;
  if (!cached.ParseFromString(ReadFile(folder / kCacheFile).value_or("")) ||
      !cached.report().complete() || cached.journal_bytes() != JournalBytes(folder))
    return std::nullopt;
  return std::move(*cached.mutable_report());
}

}  // namespace rankwatch
