#include "runner/witness/sources/gpu/cubin.h"

#include <elfutils/libdw.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <cstring>
#include <memory>

#include "runner/os/elf_image.h"
#include "runner/text/utf8.h"
#include "runner/witness/model/marked_cut.h"

namespace rankwatch {

namespace {

template <typename T>
std::vector<T> EntriesOf(const ElfImage::Section& table) {
  std::vector<T> entries(table.bytes.size() / sizeof(T));
  if (!entries.empty())
    table.bytes.copy(reinterpret_cast<char*>(entries.data()), entries.size() * sizeof(T));
  return entries;
}

const ElfImage::Section& SectionNamed(const ElfImage& image, std::string_view name) {
  static const ElfImage::Section kNone;
  const auto found = std::ranges::find(image.Sections(), name, &ElfImage::Section::name);
  return found == image.Sections().end() ? kNone : *found;
}

std::vector<Elf64_Rela> LineRelocationsOf(const ElfImage& image) {
  std::vector<Elf64_Rela> all = EntriesOf<Elf64_Rela>(SectionNamed(image, ".rela.debug_line"));
  for (const Elf64_Rel& one : EntriesOf<Elf64_Rel>(SectionNamed(image, ".rel.debug_line")))
    all.push_back({one.r_offset, one.r_info, 0});
  return all;
}

}  // namespace

// As compiled, every kernel starts at address 0, and their lines would mix. So each section gets a
// range of its own, unless the relocations are gone.
Cubin::Cubin(std::string_view bytes) : bytes_(bytes) {
  const ElfImage image(bytes);
  const auto table = std::ranges::find(image.Sections(), SHT_SYMTAB,
                                       [](const auto& one) { return one.header.sh_type; });
  if (table == image.Sections().end() || table->header.sh_link >= image.Sections().size()) return;
  const std::string_view names = image.Sections()[table->header.sh_link].bytes;
  const bool relocates = !LineRelocationsOf(image).empty();
  for (size_t index = 0; const Elf64_Sym& symbol : EntriesOf<Elf64_Sym>(*table)) {
    const std::uint64_t in_table =
        relocates ? (std::uint64_t{symbol.st_shndx} << 48U) + symbol.st_value : symbol.st_value;
    symbols_in_table_[index++] = in_table;
    const std::string_view rest = names.substr(std::min<size_t>(symbol.st_name, names.size()));
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
        !rest.starts_with('$'))
      functions_.push_back({std::string(rest.substr(0, rest.find('\0'))), symbol.st_value,
                            symbol.st_size, in_table});
  }
}

std::vector<pb::Frame> Cubin::FramesAt(const Function& function, std::uint64_t offset) {
  constexpr size_t kMostFrames = 64;
  if (!std::exchange(has_read_lines_, true)) ReadLines();
  const auto next = last_rows_.upper_bound(function.in_table + offset);
  const bool has_row = next != last_rows_.begin() && std::prev(next)->first >= function.in_table &&
                       !rows_[std::prev(next)->second].ends_sequence;
  std::vector<pb::Frame> frames;
  for (size_t at = has_row ? std::prev(next)->second : SIZE_MAX;
       at != SIZE_MAX && frames.size() < kMostFrames; at = rows_[at].caller) {
    pb::Frame& frame = frames.emplace_back();
    frame.set_function(
        GpuFunctionName(rows_[at].caller == SIZE_MAX ? function.name : *rows_[at].inlined));
    frame.set_file(*rows_[at].file);
    frame.set_line(rows_[at].line);
  }
  if (frames.empty()) frames.emplace_back().set_function(GpuFunctionName(function.name));
  frames.back().set_offset(offset);
  return frames;
}

void Cubin::ReadLines() {
  std::string copy(bytes_);
  const ElfImage image(bytes_);
  const std::string_view table = SectionNamed(image, ".debug_line").bytes;
  if (table.size() < sizeof(std::uint64_t)) return;
  for (const Elf64_Rela& one : LineRelocationsOf(image)) {
    const std::uint64_t address = symbols_in_table_[ELF64_R_SYM(one.r_info)] + one.r_addend;
    if (one.r_offset <= table.size() - sizeof address)
      std::memcpy(&copy[table.data() - bytes_.data() + one.r_offset], &address, sizeof address);
  }
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(copy.data(), copy.size()), elf_end);
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
      elf ? dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr) : nullptr, dwarf_end);
  const auto keep = [&](const char* text) {
    return &*texts_.insert(ValidText(text ? text : "")).first;
  };
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  for (Dwarf_Off at = 0; dwarf && dwarf_next_lines(dwarf.get(), at, &at, &unit, nullptr, nullptr,
                                                   &lines, &count) == 0;) {
    std::map<const Dwarf_Line*, size_t> positions;
    for (size_t index = 0; index < count; ++index)
      positions[dwarf_onesrcline(lines, index)] = index;
    size_t sequence = rows_.size();
    for (size_t index = 0; index < count; ++index) {
      Dwarf_Line* line = dwarf_onesrcline(lines, index);
      Row row{.file = keep(dwarf_linesrc(line, nullptr, nullptr))};
      dwarf_lineaddr(line, &row.address);
      dwarf_lineno(line, &row.line);
      dwarf_lineendsequence(line, &row.ends_sequence);
      // A row counts its caller from the start of its sequence, and libdw from that of the table.
      if (const Dwarf_Line* caller = dwarf_linecontext(lines, line);
          caller && sequence + positions[caller] < rows_.size()) {
        row.caller = sequence + positions[caller];
        row.inlined = keep(dwarf_linefunctionname(dwarf.get(), line));
      }
      last_rows_[row.address] = rows_.size();
      rows_.push_back(row);
      if (row.ends_sequence) sequence = rows_.size();
    }
  }
}

std::string GpuFunctionName(const std::string& symbol) {
  constexpr size_t kLongest = 1000;
  return MarkedHead(symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol,
                    kLongest);
}

}  // namespace rankwatch
