// Names, files and lines from a module's symbol table and DWARF.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/process.pb.h"

struct Dwfl_Module;

namespace rankwatch {

// The function at `address`, after those that are inlined into it there. Never empty; `module` may
// be null. Results are remembered by build id, since processes of one tree share most code.
std::vector<pb::Frame> FramesAt(Dwfl_Module* module, std::uint64_t address);

// "[vdso]" for the kernel's own.
std::string PathOf(Dwfl_Module* module);

// In hexadecimal; empty when the module has none.
std::string BuildIdOf(Dwfl_Module* module);

// Of a symbol that the module defines.
std::optional<std::uint64_t> AddressOf(Dwfl_Module* module, std::string_view symbol);

}  // namespace rankwatch
