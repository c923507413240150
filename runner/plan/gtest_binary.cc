#include "runner/plan/gtest_binary.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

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

std::string_view Section(std::string_view elf, std::string_view name) {
  const auto header = RecordAt<Elf64_Ehdr>(elf, 0);
  const auto section_at = [&](size_t index) {
    return RecordAt<Elf64_Shdr>(elf, header.e_shoff + (index * sizeof(Elf64_Shdr)));
  };
  const Elf64_Shdr names = section_at(header.e_shstrndx);
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = section_at(index);
    const std::string_view text = Slice(elf, names.sh_offset + section.sh_name, name.size() + 1);
    if (text.substr(0, text.find('\0')) == name) {
      return Slice(elf, section.sh_offset, section.sh_size);
    }
  }
  return {};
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

// The sentence is looked for in two halves, so that rankwatch's own binary never holds it whole.
bool HoldsGtestHelp(std::string_view constants) {
  const auto holds = [&](size_t offset) {
    return Holds(Slice(constants, offset, kSearchedAtEachEnd), "This program contains tests ",
                 "written using Google Test");
  };
  return holds(0) ||
         (constants.size() > kSearchedAtEachEnd && holds(constants.size() - kSearchedAtEachEnd));
}

}  // namespace

bool IsGtestBinary(const std::filesystem::path& program) {
  const MappedFile file(program);
  const std::string_view elf = file.bytes();
  if (!elf.starts_with(ELFMAG) || RecordAt<char>(elf, EI_CLASS) != ELFCLASS64) return false;
  return ImportsGtest(Section(elf, ".dynstr")) || HoldsGtestHelp(Section(elf, ".rodata"));
}

}  // namespace rankwatch
