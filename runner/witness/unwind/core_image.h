#pragma once

#include <libelf.h>
#include <sys/procfs.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runner/os/fd.h"
#include "runner/os/proc.h"

namespace rankwatch {

// The notes and memory of an ELF core file.
class CoreImage {
 public:
  struct Thread {
    elf_prstatus status{};
    std::uint64_t thread_pointer = 0;  // On aarch64, where it is not in `status`.
  };

  // Throws InputError for anything but a core of this processor with at least one thread.
  explicit CoreImage(const std::filesystem::path& path);

  Elf* File() const { return elf_.get(); }
  bool Whole() const { return whole_; }
  const elf_prpsinfo& Process() const { return process_; }
  const siginfo_t& Signal() const { return signal_; }
  // The one that took the signal is first.
  const std::vector<Thread>& Threads() const { return threads_; }
  const std::vector<MapsLine>& Maps() const { return maps_; }

  // Empty where the core holds no memory.
  template <typename T>
  std::optional<T> Read(std::uint64_t address) const {
    const std::string bytes = ReadBytes(address, sizeof(T));
    if (bytes.size() != sizeof(T)) return std::nullopt;
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

 private:
  struct Segment {
    std::uint64_t address;
    std::uint64_t size;
    std::uint64_t offset;
  };

  void ReadSegments(size_t count, std::uint64_t file_size);
  std::string ReadBytes(std::uint64_t address, size_t size) const;
  void ReadNotes(std::uint64_t offset, std::uint64_t size);
  void NameMappedFiles(std::string_view note);

  Fd file_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  bool whole_ = true;
  elf_prpsinfo process_{};
  siginfo_t signal_{};
  std::vector<Thread> threads_;
  std::vector<MapsLine> maps_;  // By address, as are the segments.
  std::vector<Segment> segments_;
};

}  // namespace rankwatch
