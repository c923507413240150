#include "runner/witness/sources/gpu/cuda_dump.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <boost/core/demangle.hpp>
#include <cstring>
#include <map>

#include "runner/os/elf_image.h"
#include "runner/os/fd.h"
#include "runner/witness/model/marked_cut.h"

namespace rankwatch {
namespace {

// The starts of the tables' rows. Newer drivers add fields at their ends.
struct DumpedThread {
  static constexpr std::uint32_t kSection = SHT_LOUSER + 15;
  std::uint64_t program_counter;
  std::uint64_t function_offset;
  std::uint32_t lane;
  std::array<std::uint32_t, 3> index;
  std::uint32_t exception;
};
struct DumpedWarp {
  static constexpr std::uint32_t kSection = SHT_LOUSER + 14;
  std::uint64_t error_address;
  std::array<std::uint32_t, 4> state;
  std::uint32_t has_error_address;
};
struct DumpedBlock {
  static constexpr std::uint32_t kSection = SHT_LOUSER + 13;
  std::uint64_t grid;
  std::array<std::uint32_t, 3> index;
};
struct DumpedGrid {
  static constexpr std::uint32_t kSection = SHT_LOUSER + 12;
  std::uint64_t id;
  std::uint64_t context;
  std::uint64_t function;
  std::uint64_t entry_address;
};
struct DumpedMultiprocessor {
  static constexpr std::uint32_t kSection = SHT_LOUSER + 11;
  std::uint64_t id;
  std::uint32_t exception;
  std::uint32_t has_error_address;
  std::uint64_t error_address;
};
constexpr std::uint32_t kRelocatedCodeSection = SHT_LOUSER + 7;

template <typename Row>
std::vector<Row> RowsOf(const ElfImage::Section& table) {
  const size_t size = table.header.sh_entsize;
  if (table.header.sh_type != Row::kSection || size < sizeof(std::uint64_t)) return {};
  std::vector<Row> rows(table.bytes.size() / size);
  for (size_t index = 0; index < rows.size(); ++index)
    std::memcpy(&rows[index], table.bytes.data() + (index * size), std::min(size, sizeof(Row)));
  return rows;
}

// A table belongs to one row of another: sh_link names that table, and sh_info the row.
const ElfImage::Section& TableAbove(const ElfImage& dump, const ElfImage::Section& table) {
  return dump.Sections()[table.header.sh_link < dump.Sections().size() ? table.header.sh_link : 0];
}

template <typename Row>
std::optional<Row> RowAbove(const ElfImage& dump, const ElfImage::Section& table) {
  const std::vector<Row> rows = RowsOf<Row>(TableAbove(dump, table));
  if (table.header.sh_info >= rows.size()) return std::nullopt;
  return rows[table.header.sh_info];
}

std::string GpuFunctionAt(const ElfImage& dump, std::uint64_t address) {
  constexpr size_t kLongest = 1000;
  for (const ElfImage::Section& section : dump.Sections()) {
    if (section.header.sh_type != kRelocatedCodeSection || address == 0) continue;
    const ElfImage module(section.bytes);
    const auto symbol = module.FindSymbol([&](const ElfImage::Symbol& each) {
      // Local pieces of a kernel have names such as $kernel$piece.
      return GELF_ST_TYPE(each.entry.st_info) == STT_FUNC && !each.name.starts_with('$') &&
             address - each.entry.st_value < each.entry.st_size;
    });
    if (!symbol) continue;
    const std::string name(symbol->name);
    return MarkedHead(name.starts_with("_Z") ? boost::core::demangle(name.c_str()) : name,
                      kLongest);
  }
  return "";
}

std::string KernelOfBlock(const ElfImage& dump, const ElfImage::Section& blocks,
                          const DumpedBlock& block) {
  const std::uint32_t device = TableAbove(dump, blocks).header.sh_info;
  for (const ElfImage::Section& table : dump.Sections()) {
    for (const DumpedGrid& grid : RowsOf<DumpedGrid>(table)) {
      if (table.header.sh_info == device && grid.id == block.grid)
        return GpuFunctionAt(dump, grid.entry_address);
    }
  }
  return "";
}

// CUDBGException_t of cudadebugger.h.
std::string GpuExceptionName(std::uint32_t code) {
  static const std::map<std::uint32_t, const char*> kNames = {
      {1, "an illegal address"},       {2, "a stack overflow"},
      {3, "a stack overflow"},         {4, "an illegal instruction"},
      {5, "an address out of range"},  {6, "a misaligned address"},
      {7, "an invalid address space"}, {8, "an invalid program counter"},
      {9, "a stack overflow"},         {10, "an illegal address"},
      {11, "a misaligned address"},    {12, "a failed assertion"},
      {14, "an illegal address"},      {17, "an address outside its cluster"},
      {19, "a smashed stack"}};
  return kNames.contains(code) ? kNames.at(code) : fmt::format("GPU exception {}", code);
}

void DescribeThread(const ElfImage& dump, const ElfImage::Section& threads,
                    const DumpedThread& thread, pb::CudaDump& found) {
  found.set_exception(GpuExceptionName(thread.exception));
  const ElfImage::Section& warps = TableAbove(dump, threads);
  if (const std::optional<DumpedBlock> block = RowAbove<DumpedBlock>(dump, warps)) {
    found.set_kernel(KernelOfBlock(dump, TableAbove(dump, warps), *block));
    found.set_location(fmt::format("block ({}), thread ({})", fmt::join(block->index, ","),
                                   fmt::join(thread.index, ",")));
  }
  if (!found.kernel().empty()) return;
  const DumpedWarp warp = RowAbove<DumpedWarp>(dump, threads).value_or(DumpedWarp{});
  found.set_kernel(
      GpuFunctionAt(dump, warp.has_error_address ? warp.error_address : thread.program_counter));
}

pb::CudaDump FirstFaultIn(const ElfImage& dump) {
  pb::CudaDump found;
  for (const ElfImage::Section& table : dump.Sections()) {
    for (const DumpedThread& thread : RowsOf<DumpedThread>(table)) {
      if (thread.exception == 0) continue;
      DescribeThread(dump, table, thread, found);
      return found;
    }
  }
  // The faulting warps may have left before the fault was noticed.
  for (const ElfImage::Section& table : dump.Sections()) {
    for (const DumpedMultiprocessor& unit : RowsOf<DumpedMultiprocessor>(table)) {
      if (unit.exception == 0) continue;
      found.set_exception(GpuExceptionName(unit.exception));
      if (unit.has_error_address) found.set_kernel(GpuFunctionAt(dump, unit.error_address));
      return found;
    }
  }
  return found;
}

}  // namespace

pb::CudaDump ParseCudaDump(std::string_view bytes) { return FirstFaultIn(ElfImage(bytes)); }

pb::CudaDump ReadCudaDump(const std::filesystem::path& file) {
  // Only one too large to copy is mapped, since a mapped file that shrinks raises SIGBUS.
  constexpr std::uint64_t kLargestCopy = 64 * 1024UL * 1024;
  const Fd source = Fd::Open(file, O_RDONLY | O_NONBLOCK);
  const std::uint64_t size = RegularFileSize(source.Get()).value_or(0);
  if (size > kLargestCopy) return FirstFaultIn(ElfImage(file));
  return ParseCudaDump(ReadAt(source.Get(), 0, size));
}

}  // namespace rankwatch
