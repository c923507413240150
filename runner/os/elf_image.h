#pragma once

#include <gelf.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runner/os/fd.h"

namespace rankwatch {

// The sections and symbols of an ELF file. One that is missing or damaged has fewer, or none.
class ElfImage {
 public:
  struct Section {
    GElf_Shdr header{};
    std::string_view name;
    std::string_view bytes;
  };
  struct Symbol {
    std::string_view name;
    GElf_Sym entry{};
  };

  explicit ElfImage(const std::filesystem::path& path);

  // Of an image inside another, which must outlive it.
  explicit ElfImage(std::string_view bytes);

  // By their index in the file.
  const std::vector<Section>& Sections() const { return sections_; }

  // The first defined one that `wanted` accepts.
  std::optional<Symbol> FindSymbol(const std::function<bool(const Symbol&)>& wanted) const;

  // What would be loaded at `address`, up to the end of its section.
  std::string_view BytesAt(std::uint64_t address) const;

 private:
  void ListSections();

  Fd file_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::vector<Section> sections_;
};

}  // namespace rankwatch
