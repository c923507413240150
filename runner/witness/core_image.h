#pragma once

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

struct Elf;

namespace rankwatch {

// The notes and memory of an ELF core file.
class CoreImage {
 public:
  // Null for anything but an x86-64 core with at least one thread.
  static std::unique_ptr<CoreImage> Open(const std::filesystem::path& path);
  ~CoreImage();

  Elf* File() const { return elf_; }
  bool Whole() const { return whole_; }
  const elf_prpsinfo& Process() const { return process_; }
  const siginfo_t& Signal() const { return signal_; }
  // The one that took the signal is first.
  const std::vector<elf_prstatus>& Threads() const { return threads_; }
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

  CoreImage() = default;

  std::string ReadBytes(std::uint64_t address, size_t size) const;
  void ReadNotes(std::uint64_t offset, std::uint64_t size);
  void NameMappedFiles(std::string_view note);

  Fd file_;
  Elf* elf_ = nullptr;
  bool whole_ = true;
  elf_prpsinfo process_{};
  siginfo_t signal_{};
  std::vector<elf_prstatus> threads_;
  std::vector<MapsLine> maps_;
  std::vector<Segment> segments_;
};

}  // namespace rankwatch
