#include "runner/witness/unwind/core_image.h"

#include <fcntl.h>
#include <gelf.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "runner/text/input_error.h"
#include "runner/witness/arch/registers.h"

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

CoreImage::CoreImage(const std::filesystem::path& path)
    : file_(Fd::Open(path, O_RDONLY | O_NONBLOCK)) {
  const int open_error = errno;
  const auto refusal = [&](const std::string& why) {
    return InputError(path.string() + " " + why);
  };
  if (!file_ && open_error == ENOENT) throw refusal("does not exist");
  if (!file_) throw refusal("cannot be read: " + std::generic_category().message(open_error));
  const std::uint64_t size = RegularFileSize(file_.Get()).value_or(0);
  elf_version(EV_CURRENT);
  if (size > 0) elf_.reset(elf_begin(file_.Get(), ELF_C_READ_MMAP, nullptr));
  GElf_Ehdr heading{};
  if (!gelf_getehdr(File(), &heading) || heading.e_type != ET_CORE)
    throw refusal("is not a core file");
  if (heading.e_machine != kProcessor.elf_machine || heading.e_ident[EI_CLASS] != ELFCLASS64)
    throw refusal(std::string("is a core file of another processor than ") + kProcessor.name);
  size_t count = 0;
  if (elf_getphdrnum(File(), &count) == 0) ReadSegments(count, size);
  if (threads_.empty()) throw refusal("is damaged or cut short: it tells of no thread");
}

void CoreImage::ReadSegments(size_t count, std::uint64_t file_size) {
  std::vector<GElf_Phdr> notes;
  GElf_Phdr header{};
  for (int index = 0; std::cmp_less(index, count) && gelf_getphdr(File(), index, &header);
       ++index) {
    if (header.p_offset > file_size || header.p_filesz > file_size - header.p_offset)
      whole_ = false;
    if (header.p_type == PT_NOTE) notes.push_back(header);
    if (header.p_type != PT_LOAD) continue;
    segments_.push_back({header.p_vaddr, header.p_filesz, header.p_offset});
    maps_.push_back({.start = header.p_vaddr,
                     .end = header.p_vaddr + header.p_memsz,
                     .permissions = PermissionsOf(header)});
  }
  std::ranges::sort(segments_, {}, &Segment::address);
  std::ranges::sort(maps_, {}, &MapsLine::start);
  for (const GElf_Phdr& note : notes) ReadNotes(note.p_offset, note.p_filesz);
}

std::string CoreImage::ReadBytes(std::uint64_t address, size_t size) const {
  const auto above = std::ranges::upper_bound(segments_, address, {}, &Segment::address);
  if (above == segments_.begin()) return "";
  const Segment& segment = *std::prev(above);
  const std::uint64_t into = address - segment.address;
  if (size > segment.size || into > segment.size - size) return "";
  return ReadAt(file_.Get(), segment.offset + into, size);
}

void CoreImage::ReadNotes(std::uint64_t offset, std::uint64_t size) {
  Elf_Data* data = elf_getdata_rawchunk(File(), static_cast<off_t>(offset), size, ELF_T_NHDR);
  GElf_Nhdr header{};
  size_t name = 0;
  size_t content = 0;
  for (size_t at = 0; data && (at = gelf_getnote(data, at, &header, &name, &content)) != 0;) {
    std::string_view note(static_cast<const char*>(data->d_buf) + content, header.n_descsz);
    if (header.n_type == NT_PRSTATUS) threads_.push_back({Take<elf_prstatus>(note)});
    if (header.n_type == NT_ARM_TLS && !threads_.empty())
      threads_.back().thread_pointer = Take<std::uint64_t>(note);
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
    const auto line = std::ranges::lower_bound(maps_, range.start, {}, &MapsLine::start);
    if (line == maps_.end() || line->start != range.start) continue;
    line->path = path;
    line->offset = range.first_page * page_size;
  }
}

}  // namespace rankwatch
