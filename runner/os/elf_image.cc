#include "runner/os/elf_image.h"

#include <fcntl.h>

namespace rankwatch {

ElfImage::ElfImage(const std::filesystem::path& path)
    : file_(Fd::Open(path, O_RDONLY | O_NONBLOCK)) {
  elf_version(EV_CURRENT);
  if (RegularFileSize(file_.Get())) elf_.reset(elf_begin(file_.Get(), ELF_C_READ_MMAP, nullptr));
  ListSections();
}

ElfImage::ElfImage(std::string_view bytes) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(const_cast<char*>(bytes.data()), bytes.size()));
  ListSections();
}

void ElfImage::ListSections() {
  size_t count = 0;
  size_t names = 0;
  size_t size = 0;
  if (elf_getshdrnum(elf_.get(), &count) != 0) return;
  elf_getshdrstrndx(elf_.get(), &names);
  const char* start = elf_rawfile(elf_.get(), &size);
  const std::string_view whole(start, size);
  for (size_t index = 0; index < count; ++index) {
    Section& section = sections_.emplace_back();
    if (!gelf_getshdr(elf_getscn(elf_.get(), index), &section.header)) continue;
    if (const char* name = elf_strptr(elf_.get(), names, section.header.sh_name))
      section.name = name;
    if (section.header.sh_type != SHT_NOBITS && section.header.sh_offset <= size)
      section.bytes = whole.substr(section.header.sh_offset, section.header.sh_size);
  }
}

std::optional<ElfImage::Symbol> ElfImage::FindSymbol(
    const std::function<bool(const Symbol&)>& wanted) const {
  for (size_t index = 0; index < sections_.size(); ++index) {
    const GElf_Shdr& table = sections_[index].header;
    if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
    Elf_Data* data = elf_getdata(elf_getscn(elf_.get(), index), nullptr);
    Symbol symbol;
    for (int number = 0; gelf_getsym(data, number, &symbol.entry); ++number) {
      const char* name = elf_strptr(elf_.get(), table.sh_link, symbol.entry.st_name);
      if (!name || symbol.entry.st_shndx == SHN_UNDEF) continue;
      symbol.name = name;
      if (wanted(symbol)) return symbol;
    }
  }
  return std::nullopt;
}

std::string_view ElfImage::BytesAt(std::uint64_t address) const {
  for (const Section& section : sections_) {
    const std::uint64_t offset = address - section.header.sh_addr;
    if ((section.header.sh_flags & SHF_ALLOC) && offset < section.bytes.size())
      return section.bytes.substr(offset);
  }
  return {};
}

}  // namespace rankwatch
