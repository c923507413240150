#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace rankwatch {

// The bytes of a library from one of its addresses on; none where it has none.
using BytesAtAddress = std::function<std::string_view(std::uint64_t)>;

// What the library's function at `function` returns, if that is just the address of a variable. For
// x86-64 and aarch64.
std::optional<std::uint64_t> ReturnedAddress(const BytesAtAddress& library, std::uint64_t function);

}  // namespace rankwatch
