#include "runner/plan/programs/gtest_binary.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <vector>

#include "runner/os/elf_image.h"

namespace rankwatch {
namespace {

constexpr size_t kSearchedAtEachEnd = size_t{32} << 20;

// The first few sections whose names start with `prefix`. mold keeps strings in .rodata.str.
std::vector<std::string_view> SectionsNamed(const ElfImage& elf, std::string_view prefix) {
  constexpr size_t kMost = 16;
  std::vector<std::string_view> found;
  for (const ElfImage::Section& section : elf.Sections()) {
    if (section.name.starts_with(prefix) && found.size() < kMost) found.push_back(section.bytes);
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
bool HoldsConstant(const ElfImage& elf, std::string_view head, std::string_view tail) {
  return std::ranges::any_of(SectionsNamed(elf, ".rodata"), [&](std::string_view constants) {
    const auto holds = [&](size_t offset) {
      return Holds(constants.substr(offset, kSearchedAtEachEnd), head, tail);
    };
    return holds(0) ||
           (constants.size() > kSearchedAtEachEnd && holds(constants.size() - kSearchedAtEachEnd));
  });
}

}  // namespace

bool IsGtestBinary(const std::filesystem::path& program) {
  const ElfImage elf(program);
  return std::ranges::any_of(SectionsNamed(elf, ".dynstr"), ImportsGtest) ||
         HoldsConstant(elf, "This program contains tests ", "written using Google Test");
}

bool HasGtestListener(const std::filesystem::path& gtest_binary) {
  return HoldsConstant(ElfImage(gtest_binary), "rankwatch GoogleTest listener, ", "protocol 1");
}

}  // namespace rankwatch
