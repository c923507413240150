#include "runner/witness/sources/gpu/cuda_dump.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstring>
#include <deque>
#include <map>

#include "runner/os/elf_image.h"
#include "runner/os/fd.h"
#include "runner/stack/frames.h"
#include "runner/witness/sources/gpu/cubin.h"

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
struct DumpedCall {
  static constexpr std::uint32_t kSection = SHT_LOUSER + 8;
  std::uint64_t return_offset;
  std::uint64_t return_address;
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

// CUDBGException_t of cudadebugger.h.
std::string GpuExceptionName(std::uint32_t code) {
  static const std::map<std::uint32_t, const char*> kNames = {
      {1, "an illegal address"},
      {2, "a stack overflow"},
      {3, "a stack overflow"},
      {4, "an illegal instruction"},
      {5, "an address out of range"},
      {6, "a misaligned address"},
      {7, "an invalid address space"},
      {8, "an invalid program counter"},
      {9, "a stack overflow"},
      {10, "an illegal address"},
      {11, "a misaligned address"},
      {12, "a failed assertion"},
      {14, "an illegal address"},
      {17, "an address outside its cluster"},
      {18, "an address in a block that is not there"},
      {19, "a smashed stack"},
      {20, "a bad access to tensor memory"},
      {21, "tensor memory that was not freed"},
      {22, "a call that needs a newer driver"},
      {23, "a misaligned program counter"},
      {24, "a program counter that overflowed"},
      {25, "a misaligned register"},
      {26, "an illegal instruction"},
      {27, "an illegal parameter of an instruction"},
      {28, "a register out of range"},
      {29, "an invalid address of a constant"},
      {30, "a page fault"},
      {31, "a bad arrival at a barrier"},
      {32, "poisoned data in its cluster"},
      {33, "an error of the API's stack"},
      {34, "an address in a block that is not there"},
      {35, "a stack overflow"}};
  return kNames.contains(code) ? kNames.at(code) : fmt::format("GPU exception {}", code);
}

class DumpReader {
 public:
  explicit DumpReader(const ElfImage& dump) : dump_(dump) {
    std::uint64_t size = 0;
    for (const ElfImage::Section& section : dump.Sections()) {
      // Sections of a damaged dump may overlap.
      size += section.bytes.size();
      if (size > kMostBytes) return;
      tables_.push_back(&section);
      for (const DumpedGrid& grid : RowsOf<DumpedGrid>(section))
        entries_[{section.header.sh_info, grid.id}] = grid.entry_address;
      if (section.header.sh_type != kRelocatedCodeSection) continue;
      Cubin& module = modules_.emplace_back(section.bytes);
      for (const Cubin::Function& function : module.Functions())
        functions_[function.address] = {&module, &function};
    }
  }

  pb::CudaDump Read() {
    pb::CudaDump found;
    if (!FindFaultingThread(found) && !FindFaultingUnit(found)) MergeWarps(found);
    return found;
  }

 private:
  static constexpr std::uint64_t kMostBytes = 16UL << 30U;

  std::vector<pb::Frame> FramesAt(std::uint64_t address) {
    const auto next = functions_.upper_bound(address);
    if (address == 0 || next == functions_.begin()) return {};
    const auto [module, function] = std::prev(next)->second;
    return address - function->address < function->size
               ? module->FramesAt(*function, address - function->address)
               : std::vector<pb::Frame>();
  }

  std::string FunctionAt(std::uint64_t address) {
    const std::vector<pb::Frame> frames = FramesAt(address);
    return frames.empty() ? "" : frames.back().function();
  }

  std::string KernelOf(const ElfImage::Section& threads, std::uint64_t address) {
    const ElfImage::Section& warps = TableAbove(dump_, threads);
    const std::uint32_t device = TableAbove(dump_, TableAbove(dump_, warps)).header.sh_info;
    const std::uint64_t grid = RowAbove<DumpedBlock>(dump_, warps).value_or(DumpedBlock{}).grid;
    const std::string kernel = FunctionAt(entries_[{device, grid}]);
    return kernel.empty() ? FunctionAt(address) : kernel;
  }

  // The calls of a thread that were not inlined are in a table of its own.
  void AddStack(const ElfImage::Section* threads, size_t row, std::uint64_t address, Stack& stack) {
    constexpr int kMostFrames = 64;
    std::ranges::move(FramesAt(address), google::protobuf::RepeatedPtrFieldBackInserter(&stack));
    for (const ElfImage::Section* table : tables_) {
      if (table->header.sh_type != DumpedCall::kSection || table->header.sh_info != row ||
          &TableAbove(dump_, *table) != threads)
        continue;
      for (const DumpedCall& call : RowsOf<DumpedCall>(*table)) {
        if (stack.size() < kMostFrames)
          std::ranges::move(FramesAt(call.return_address - 1),
                            google::protobuf::RepeatedPtrFieldBackInserter(&stack));
      }
    }
  }

  bool FindFaultingThread(pb::CudaDump& found) {
    for (const ElfImage::Section* table : tables_) {
      const std::vector<DumpedThread> threads = RowsOf<DumpedThread>(*table);
      const auto thread = std::ranges::find_if(threads, &DumpedThread::exception);
      if (thread == threads.end()) continue;
      // The warp may have gone on a little since.
      const DumpedWarp warp = RowAbove<DumpedWarp>(dump_, *table).value_or(DumpedWarp{});
      const std::uint64_t address =
          warp.has_error_address ? warp.error_address : thread->program_counter;
      found.set_exception(GpuExceptionName(thread->exception));
      found.set_kernel(KernelOf(*table, address));
      AddStack(table, thread - threads.begin(), address, *found.mutable_stack());
      if (const auto block = RowAbove<DumpedBlock>(dump_, TableAbove(dump_, *table)))
        found.set_location(fmt::format("block ({}), thread ({}), at the instruction {:#x}",
                                       fmt::join(block->index, ","), fmt::join(thread->index, ","),
                                       address));
      return true;
    }
    return false;
  }

  // The faulting warps may have left before the fault was noticed.
  bool FindFaultingUnit(pb::CudaDump& found) {
    for (const ElfImage::Section* table : tables_) {
      for (const DumpedMultiprocessor& unit : RowsOf<DumpedMultiprocessor>(*table)) {
        if (unit.exception == 0) continue;
        found.set_exception(GpuExceptionName(unit.exception));
        if (!unit.has_error_address) return true;
        found.set_kernel(FunctionAt(unit.error_address));
        AddStack(nullptr, 0, unit.error_address, *found.mutable_stack());
        return true;
      }
    }
    return false;
  }

  // A warp that spins is somewhere else each moment, so a place is a chain of calls and one line.
  void MergeWarps(pb::CudaDump& found) {
    constexpr size_t kMostPlaces = 32;
    std::map<std::uint64_t, std::pair<const ElfImage::Section*, int>> by_address;
    for (const ElfImage::Section* table : tables_) {
      const std::vector<DumpedThread> threads = RowsOf<DumpedThread>(*table);
      if (!threads.empty())
        ++by_address.try_emplace(threads[0].program_counter, table, 0).first->second.second;
    }
    std::map<std::string, pb::Warps> by_place;
    for (const auto& [address, seen] : by_address) {
      const std::vector<pb::Frame> frames = FramesAt(address);
      std::string place;
      for (const pb::Frame& frame : frames)
        place += fmt::format("{}:{}\n", frame.function(), frame.line());
      if (by_place.size() == kMostPlaces && !by_place.contains(place)) continue;
      pb::Warps& warps = by_place[place];
      if (warps.count() == 0) {
        warps.set_kernel(KernelOf(*seen.first, address));
        AddStack(seen.first, 0, address, *warps.mutable_stack());
      }
      warps.set_count(warps.count() + seen.second);
    }
    for (auto& [place, warps] : by_place) *found.add_warps() = std::move(warps);
    // Most wait at a barrier for the few.
    std::stable_sort(
        found.mutable_warps()->pointer_begin(), found.mutable_warps()->pointer_end(),
        [](const pb::Warps* one, const pb::Warps* other) { return one->count() < other->count(); });
  }

  const ElfImage& dump_;
  std::vector<const ElfImage::Section*> tables_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint64_t> entries_;  // By device and grid.
  std::deque<Cubin> modules_;
  std::map<std::uint64_t, std::pair<Cubin*, const Cubin::Function*>> functions_;  // By address.
};

}  // namespace

pb::CudaDump ParseCudaDump(std::string_view bytes) { return DumpReader(ElfImage(bytes)).Read(); }

pb::CudaDump ReadCudaDump(const std::filesystem::path& file) {
  // Only one too large to copy is mapped, since a mapped file that shrinks raises SIGBUS.
  constexpr std::uint64_t kLargestCopy = 64 * 1024UL * 1024;
  const Fd source = Fd::Open(file, O_RDONLY | O_NONBLOCK);
  const std::uint64_t size = RegularFileSize(source.Get()).value_or(0);
  if (size > kLargestCopy) return DumpReader(ElfImage(file)).Read();
  return ParseCudaDump(ReadAt(source.Get(), 0, size));
}

}  // namespace rankwatch
