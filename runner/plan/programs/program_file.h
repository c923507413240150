#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace rankwatch {

// What the file that a command executes tells of itself. It is never run. Each answer is read when
// it is first asked for, and is the empty one for a file that cannot be read.
class ProgramFile {
 public:
  explicit ProgramFile(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }

  // The words of a script's "#!" line, as the kernel has them: a carriage return is no space.
  const std::vector<std::string>& Interpreter();

  // As gtest_binary.h has them.
  bool IsGtest();
  bool HasListener();

 private:
  std::filesystem::path path_;
  std::optional<std::vector<std::string>> interpreter_;
  std::optional<bool> is_gtest_;
  std::optional<bool> has_listener_;
};

}  // namespace rankwatch
