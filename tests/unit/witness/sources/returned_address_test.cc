#include "runner/witness/sources/returned_address.h"

#include <gtest/gtest.h>

#include <map>
#include <vector>

namespace rankwatch {
namespace {

using LibraryWords = std::map<std::uint64_t, std::vector<std::uint32_t>>;

std::optional<std::uint64_t> ReturnedByFirst(const LibraryWords& library) {
  const auto bytes_at = [&](std::uint64_t address) -> std::string_view {
    const auto& [start, words] = *std::prev(library.upper_bound(address));
    const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size() * 4);
    return bytes.substr(std::min(address - start, bytes.size()));
  };
  return ReturnedAddress(bytes_at, library.begin()->first);
}

// ncclGetLastError of NVIDIA's NCCL 2.28.9 for aarch64, which has ncclLastError at 0xb508a20.
TEST(ReturnedAddress, FollowsTheOffsetTableOnAarch64) {
  LibraryWords nccl = {{0x8c974, {0xd005a300, 0xf942b400, 0xd65f03c0}}};
  EXPECT_EQ(ReturnedByFirst(nccl), std::nullopt);
  nccl[0xb4ee568] = {0xb508a20, 0};
  EXPECT_EQ(ReturnedByFirst(nccl), 0xb508a20U);
}

TEST(ReturnedAddress, AddsToAnEarlierPageOnAarch64) {
  // bti c; adrp x0, . - 4096; add x0, x0, 16; ret
  EXPECT_EQ(ReturnedByFirst({{0x5ffc, {0xd503245f, 0xf0ffffe0, 0x91004000, 0xd65f03c0}}}), 0x5010U);
}

TEST(ReturnedAddress, ReadsALeaOnX86) {
  // endbr64; lea rax, [rip - 256]; ret
  EXPECT_EQ(ReturnedByFirst({{0x1000, {0xfa1e0ff3, 0x00058d48, 0xc3ffffff}}}), 0x1000U + 11 - 256);
}

TEST(ReturnedAddress, KnowsNothingOfAFunctionThatDoesMore) {
  EXPECT_EQ(ReturnedByFirst({{0x1000, {0xd005a300, 0x91004000, 0xf9400000}}}), std::nullopt);
}

}  // namespace
}  // namespace rankwatch
