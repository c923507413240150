#include "runner/witness/unwind/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/core/demangle.hpp>
#include <map>
#include <memory>
#include <span>

#include "runner/text/phrases.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

constexpr size_t kLongestName = 1000;

std::string_view WithoutVersion(std::string_view symbol) {
  return symbol.substr(0, symbol.find('@'));
}

std::string Readable(const char* symbol) {
  std::string name(WithoutVersion(symbol ? symbol : ""));
  // The compiler's suffixes, as in f.cold and f.isra.0, come and go with its flags.
  name.erase(std::min(name.find('.', 1), name.size()));
  if (name.starts_with("__GI_")) name.erase(0, 5);  // glibc's inner aliases.
  return TextHead(name.starts_with("_Z") ? boost::core::demangle(name.c_str()) : name,
                  kLongestName);
}

// Clang writes no table from addresses to units, and libdw looks nowhere else.
std::optional<Dwarf_Die> UnitAt(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit && dwarf_haspc(unit, address - bias) == 1) return *unit;
  for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, address - bias) == 1) return *unit;
  }
  return std::nullopt;
}

std::string NameOf(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* linkage =
      dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return Readable(linkage ? linkage : dwarf_diename(&function));
}

void MoveToCallSite(Dwarf_Die& unit, Dwarf_Die& inlined, pb::Frame& frame) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &file);
  dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line);
  dwarf_getsrcfiles(&unit, &files, nullptr);
  const char* path = dwarf_filesrc(files, file, nullptr, nullptr);
  frame.set_file(ValidText(path ? path : ""));
  frame.set_line(static_cast<int>(line));
}

// Walks down from `scope` to the code at `address`, collecting the inlined calls on the way.
void FindInlined(Dwarf_Die scope, Dwarf_Addr address, std::vector<Dwarf_Die>& outermost_first) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (tag != DW_TAG_namespace && dwarf_haspc(&child, address) != 1) continue;
    if (tag == DW_TAG_inlined_subroutine) outermost_first.push_back(child);
    FindInlined(child, address, outermost_first);
    if (tag != DW_TAG_namespace) return;
  }
}

std::vector<pb::Frame> LookUp(Dwfl_Module* module, std::uint64_t address, pb::Frame frame) {
  std::vector<pb::Frame> frames;
  Dwarf_Addr bias = 0;
  if (std::optional<Dwarf_Die> unit = UnitAt(module, address, bias)) {
    if (Dwarf_Line* line = dwarf_getsrc_die(&*unit, address - bias)) {
      int number = 0;
      dwarf_lineno(line, &number);
      const char* file = dwarf_linesrc(line, nullptr, nullptr);
      frame.set_file(ValidText(file ? file : ""));
      frame.set_line(number);
    }
    std::vector<Dwarf_Die> inlined;
    FindInlined(*unit, address - bias, inlined);
    for (; !inlined.empty(); inlined.pop_back()) {
      frame.set_function(NameOf(inlined.back()));
      frames.push_back(frame);
      MoveToCallSite(*unit, inlined.back(), frame);
    }
  }
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name =
      dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  // In a stripped module the nearest label may be far from the function that is running.
  frame.set_function(offset < symbol.st_size ? Readable(name) : "");
  frames.push_back(frame);
  return frames;
}

}  // namespace

std::vector<pb::Frame> FramesAt(Dwfl_Module* module, std::uint64_t address) {
  static std::map<std::pair<std::string, std::uint64_t>, std::vector<pb::Frame>> known;
  pb::Frame frame;
  frame.set_offset(address);
  if (!module) return {frame};
  Dwarf_Addr start = 0;
  Dwarf_Addr bias = 0;
  dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
  dwfl_module_getelf(module, &bias);
  const std::string path = PathOf(module);
  frame.set_module(ValidText(BaseName(path)));
  frame.set_offset(address - start);
  auto& frames = known[{path + BuildIdOf(module), frame.offset()}];
  if (frames.empty()) frames = LookUp(module, address, frame);
  return frames;
}

std::string PathOf(Dwfl_Module* module) {
  const char* file = nullptr;
  const std::string name =
      dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, &file, nullptr);
  if (name.starts_with("[vdso") || name.starts_with("linux-vdso")) return "[vdso]";
  return file ? file : name;
}

std::string BuildIdOf(Dwfl_Module* module) {
  const unsigned char* bytes = nullptr;
  GElf_Addr ignored = 0;
  const int size = dwfl_module_build_id(module, &bytes, &ignored);
  return size > 0 ? fmt::format("{:02x}", fmt::join(std::span(bytes, size), "")) : "";
}

std::optional<std::uint64_t> AddressOf(Dwfl_Module* module, std::string_view symbol) {
  // To read a symbol table may mean to unpack the module's debug file, for each process anew.
  static std::map<std::string, std::optional<std::uint64_t>> offsets;
  Dwarf_Addr bias = 0;
  if (!dwfl_module_getelf(module, &bias)) return std::nullopt;
  const auto [known, is_new] =
      offsets.try_emplace(fmt::format("{} {} {}", PathOf(module), BuildIdOf(module), symbol));
  std::optional<std::uint64_t>& offset = known->second;
  for (int index = is_new ? dwfl_module_getsymtab(module) - 1 : 0; index > 0 && !offset; --index) {
    GElf_Sym entry{};
    GElf_Addr address = 0;
    const char* name =
        dwfl_module_getsym_info(module, index, &entry, &address, nullptr, nullptr, nullptr);
    if (name && entry.st_shndx != SHN_UNDEF && WithoutVersion(name) == symbol)
      offset = address - bias;
  }
  return offset ? std::optional(*offset + bias) : std::nullopt;
}

}  // namespace rankwatch
