// File descriptors and whole-file reads and writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace rankwatch {

// Owns a descriptor, or none.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(other.Release()) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd() { Close(); }

  // Close-on-exec; a new file is the user's alone. None, with errno set, on failure.
  static Fd Open(const std::filesystem::path& path, int flags);

  int Get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  int Release() { return std::exchange(number_, -1); }
  void Close();

 private:
  int number_ = -1;
};

// Throws std::system_error for errno.
[[noreturn]] void ThrowErrno(const std::string& what);

// The read end and the write end. Throws on failure.
std::pair<Fd, Fd> MakePipe();

// False, with errno set, when not all could be written.
bool WriteAll(int fd, std::string_view bytes);

// Up to `size` bytes at `offset`; fewer at the end of the file or on an error.
std::string ReadAt(int fd, std::uint64_t offset, size_t size);

// The size of a regular file; empty for anything else.
std::optional<std::uint64_t> RegularFileSize(int fd);

// Empty when the file cannot be opened or read.
std::optional<std::string> ReadFile(const std::filesystem::path& path);

// A reader sees the old file or the new one, never a part. Throws on failure.
void ReplaceFile(const std::filesystem::path& path, std::string_view bytes);

// Makes `fd` lead to /dev/null, so that whatever it led to sees one holder fewer.
void PointAtNull(int fd);

// Does that to the standard streams, but for `keep`, and to every other descriptor that a child
// would inherit. Whoever is at their other ends then depends on the child alone.
void ForsakeInheritedDescriptors(int keep = -1);

}  // namespace rankwatch
