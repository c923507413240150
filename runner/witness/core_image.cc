#include "runner/witness/core_image.h"

#include <fcntl.h>
#include <gelf.h>

#include <algorithm>

namespace rankwatch {
namespace {

template <typename T>
T Take(std::string_view& bytes) {
  T value{};
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

std::string PermissionsOf(const GElf_Phdr& header) {
  return {header.p_flags & PF_R ? 'r' : '-', header.p_flags & PF_W ? 'w' : '-',
          header.p_flags & PF_X ? 'x' : '-'};
}

}  // namespace

std::unique_ptr<CoreImage> CoreImage::Open(const std::filesystem::path& path) {
  std::unique_ptr<CoreImage> core(new CoreImage);
  core->file_ = Fd::Open(path, O_RDONLY | O_NONBLOCK);
  const std::optional<std::uint64_t> size = RegularFileSize(core->file_.Get());
  if (!size) return nullptr;
  elf_version(EV_CURRENT);
  core->elf_ = elf_begin(core->file_.Get(), ELF_C_READ_MMAP, nullptr);
  GElf_Ehdr heading{};
  size_t count = 0;
  if (!gelf_getehdr(core->elf_, &heading) || heading.e_type != ET_CORE ||
      heading.e_machine != EM_X86_64 || elf_getphdrnum(core->elf_, &count) != 0) {
    return nullptr;
  }
  std::vector<GElf_Phdr> notes;
  for (size_t index = 0; index < count; ++index) {
    GElf_Phdr header{};
    gelf_getphdr(core->elf_, static_cast<int>(index), &header);
    if (header.p_offset + header.p_filesz > *size) core->whole_ = false;
    if (header.p_type == PT_NOTE) notes.push_back(header);
    if (header.p_type != PT_LOAD) continue;
    core->segments_.push_back({header.p_vaddr, header.p_filesz, header.p_offset});
    core->maps_.push_back({.start = header.p_vaddr,
                           .end = header.p_vaddr + header.p_memsz,
                           .permissions = PermissionsOf(header)});
  }
  for (const GElf_Phdr& note : notes) core->ReadNotes(note.p_offset, note.p_filesz);
  return core->threads_.empty() ? nullptr : std::move(core);
}

CoreImage::~CoreImage() { elf_end(elf_); }

std::string CoreImage::ReadBytes(std::uint64_t address, size_t size) const {
  for (const Segment& segment : segments_) {
    if (address >= segment.address && address - segment.address + size <= segment.size) {
      return ReadAt(file_.Get(), segment.offset + address - segment.address, size);
    }
  }
  return "";
}

void CoreImage::ReadNotes(std::uint64_t offset, std::uint64_t size) {
  Elf_Data* data = elf_getdata_rawchunk(elf_, static_cast<off_t>(offset), size, ELF_T_NHDR);
  GElf_Nhdr header{};
  size_t name = 0;
  size_t content = 0;
  for (size_t at = 0; data && (at = gelf_getnote(data, at, &header, &name, &content)) != 0;) {
    std::string_view note(static_cast<const char*>(data->d_buf) + content, header.n_descsz);
    if (header.n_type == NT_PRSTATUS) threads_.push_back(Take<elf_prstatus>(note));
    if (header.n_type == NT_PRPSINFO) process_ = Take<elf_prpsinfo>(note);
    if (header.n_type == NT_SIGINFO && signal_.si_signo == 0) signal_ = Take<siginfo_t>(note);
    if (header.n_type == NT_FILE) NameMappedFiles(note);
  }
}

// The note holds a count, the page size, a range for each file, and then their paths.
void CoreImage::NameMappedFiles(std::string_view note) {
  struct Range {
    std::uint64_t start;
    std::uint64_t end;
    std::uint64_t first_page;
  };
  const auto count = Take<std::uint64_t>(note);
  const auto page_size = Take<std::uint64_t>(note);
  if (count > note.size() / sizeof(Range)) return;
  std::string_view paths = note.substr(count * sizeof(Range));
  for (std::uint64_t index = 0; index < count; ++index) {
    const auto range = Take<Range>(note);
    const std::string_view path = paths.substr(0, paths.find('\0'));
    paths.remove_prefix(std::min(path.size() + 1, paths.size()));
    const auto line = std::ranges::find(maps_, range.start, &MapsLine::start);
    if (line == maps_.end()) continue;
    line->path = path;
    line->offset = range.first_page * page_size;
  }
}

}  // namespace rankwatch
