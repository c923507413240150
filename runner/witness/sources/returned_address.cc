#include "runner/witness/sources/returned_address.h"

namespace rankwatch {
namespace {

// 0 past the end.
template <typename Number>
Number NumberIn(std::string_view bytes, size_t at = 0) {
  Number number = 0;
  if (at + sizeof number <= bytes.size())
    bytes.copy(reinterpret_cast<char*>(&number), sizeof number, at);
  return number;
}

// [endbr64;] lea rax, [rip + distance]
std::optional<std::uint64_t> ReturnedOnX86(std::string_view code, std::uint64_t address) {
  constexpr std::string_view kEndbr64 = "\xf3\x0f\x1e\xfa";
  constexpr std::string_view kLea = "\x48\x8d\x05";
  const size_t start = code.starts_with(kEndbr64) ? kEndbr64.size() : 0;
  const size_t end = start + kLea.size() + sizeof(std::int32_t);
  if (!code.substr(start).starts_with(kLea) || code.size() <= end) return std::nullopt;
  return address + end + NumberIn<std::int32_t>(code, start + kLea.size());
}

// [bti c;] adrp x0, page; ldr x0, [x0, slot] or add x0, x0, offset; ret
std::optional<std::uint64_t> ReturnedOnAarch64(const BytesAtAddress& library, std::uint64_t at) {
  constexpr std::uint32_t kBti = 0xd503245f;
  constexpr std::uint32_t kRet = 0xd65f03c0;
  const auto instruction = [&](int index) {
    return NumberIn<std::uint32_t>(library(at), index * sizeof(std::uint32_t));
  };
  if (instruction(0) == kBti) at += sizeof kBti;
  const std::uint32_t adrp = instruction(0);
  if ((adrp & 0x9f00001f) != 0x90000000 || instruction(2) != kRet) return std::nullopt;
  const std::int64_t high_pages = static_cast<std::int32_t>(adrp << 8) >> 13;
  const std::uint64_t page = ((at >> 12) + (high_pages * 4) + ((adrp >> 29) & 3)) << 12;
  const std::uint32_t operation = instruction(1) & 0xffc003ff;
  const std::uint64_t offset = (instruction(1) >> 10) & 0xfff;
  if (operation == 0x91000000) return page + offset;
  if (operation != 0xf9400000) return std::nullopt;
  // Some linkers leave the slot for the loader to fill.
  const auto slot = NumberIn<std::uint64_t>(library(page + (offset * sizeof(std::uint64_t))));
  return slot == 0 ? std::nullopt : std::optional(slot);
}

}  // namespace

std::optional<std::uint64_t> ReturnedAddress(const BytesAtAddress& library,
                                             std::uint64_t function) {
  const std::optional<std::uint64_t> returned = ReturnedOnAarch64(library, function);
  return returned ? returned : ReturnedOnX86(library(function), function);
}

}  // namespace rankwatch
