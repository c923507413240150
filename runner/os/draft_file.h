#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace rankwatch {

// The next contents of a file, written beside it under a hidden name. A draft that is not committed
// is removed.
class DraftFile {
 public:
  // Throws, naming `path`, when the draft cannot be written whole.
  DraftFile(std::filesystem::path path, std::string_view bytes);
  // The same for bytes that `produce` gives piece by piece.
  using Sink = std::function<void(std::string_view)>;
  DraftFile(std::filesystem::path path, const std::function<void(const Sink&)>& produce);
  DraftFile(DraftFile&& other) noexcept;
  ~DraftFile();

  // Replaces the file at once. Throws on failure.
  void Commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;  // Empty once there is nothing to remove.
};

}  // namespace rankwatch
