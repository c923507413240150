#include "runner/plan/programs/gtest_binary.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <vector>

namespace rankwatch {
namespace {

constexpr size_t kSearchedAtEachEnd = size_t{32} << 20;

// A file's bytes, mapped read-only. None when it cannot be mapped.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path) {
    std::error_code error;
    const size_t size = std::filesystem::file_size(path, error);
    const int descriptor = error ? -1 : open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    start_ = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (start_ != MAP_FAILED) bytes_ = {static_cast<const char*>(start_), size};
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() {
    if (start_ != MAP_FAILED) munmap(start_, bytes_.size());
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  void* start_ = MAP_FAILED;
  std::string_view bytes_;
};

// As much of the range as `bytes` has.
std::string_view Slice(std::string_view bytes, size_t offset, size_t size) {
  return bytes.substr(std::min(offset, bytes.size()), size);
}

// Zero where it lies past the end.
template <typename Record>
Record RecordAt(std::string_view bytes, size_t offset) {
  Record record{};
  Slice(bytes, offset, sizeof(record)).copy(reinterpret_cast<char*>(&record), sizeof(record));
  return record;
}

// The first few sections whose names start with `prefix`. mold keeps strings in .rodata.str.
std::vector<std::string_view> Sections(std::string_view elf, std::string_view prefix) {
  constexpr size_t kMost = 16;
  const auto header = RecordAt<Elf64_Ehdr>(elf, 0);
  const auto section_at = [&](size_t index) {
    return RecordAt<Elf64_Shdr>(elf, header.e_shoff + (index * sizeof(Elf64_Shdr)));
  };
  const Elf64_Shdr names = section_at(header.e_shstrndx);
  std::vector<std::string_view> found;
  for (size_t index = 0; index < header.e_shnum && found.size() < kMost; ++index) {
    const Elf64_Shdr section = section_at(index);
    if (Slice(elf, names.sh_offset + section.sh_name, prefix.size()) == prefix) {
      found.push_back(Slice(elf, section.sh_offset, section.sh_size));
    }
  }
  return found;
}

// Whether `head` occurs, with `tail` right after it.
bool Holds(std::string_view bytes, std::string_view head, std::string_view tail = "") {
  while (!bytes.empty()) {
    const void* found = memmem(bytes.data(), bytes.size(), head.data(), head.size());
    if (found == nullptr) return false;
    bytes.remove_prefix(static_cast<const char*>(found) - bytes.data() + head.size());
    if (bytes.starts_with(tail)) return true;
  }
  return false;
}

bool ImportsGtest(std::string_view dynamic_strings) {
  constexpr std::array kNames = {"_ZN7testing8UnitTest3RunEv",
                                 "_ZN7testing8internal23MakeAndRegisterTestInfo",
                                 "libgtest_main.so"};
  return std::ranges::any_of(kNames,
                             [&](const char* name) { return Holds(dynamic_strings, name); });
}

// The text is looked for in two halves, so that no binary holds it whole for holding this code.
bool HoldsConstant(std::string_view elf, std::string_view head, std::string_view tail) {
  return std::ranges::any_of(Sections(elf, ".rodata"), [&](std::string_view constants) {
    const auto holds = [&](size_t offset) {
      return Holds(Slice(constants, offset, kSearchedAtEachEnd), head, tail);
    };
    return holds(0) ||
           (constants.size() > kSearchedAtEachEnd && holds(constants.size() - kSearchedAtEachEnd));
  });
}

}  // namespace

bool IsGtestBinary(const std::filesystem::path& program) {
  const MappedFile file(program);
  const std::string_view elf = file.bytes();
  if (!elf.starts_with(ELFMAG) || RecordAt<char>(elf, EI_CLASS) != ELFCLASS64) return false;
  return std::ranges::any_of(Sections(elf, ".dynstr"), ImportsGtest) ||
         HoldsConstant(elf, "This program contains tests ", "written using Google Test");
}

bool HasGtestListener(const std::filesystem::path& gtest_binary) {
  return HoldsConstant(MappedFile(gtest_binary).bytes(), "rankwatch GoogleTest listener, ",
                       "protocol 1");
}

}  // namespace rankwatch
