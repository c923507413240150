#include "runner/witness/sources/nccl/nccl_line.h"

#include <gtest/gtest.h>

namespace rankwatch {
namespace {

TEST(NcclLines, FunctionIsNotPartOfTheSite) {
  const NcclLine line =
      FindNcclWarnings("[2026-03-02 10:00:01] vm:42:43 [0] init.cc:25 (ncclInit) NCCL WARN no \r\n")
          .at(0);
  EXPECT_EQ(std::tie(line.pid, line.site, line.message), std::tuple(42, "init.cc:25", "no"));
  EXPECT_TRUE(line.names_function);
}

TEST(NcclLines, SiteOfAPluginMayBeASignature) {
  const std::string site = "int create(plugin_t**, void (*)(int)):208";
  const NcclLine line = FindNcclWarnings("vm:42:43 [2] " + site + " NCCL WARN NET/OFI no\n").at(0);
  EXPECT_EQ(std::tie(line.pid, line.site, line.message), std::tuple(42, site, "NET/OFI no"));
  EXPECT_FALSE(line.names_function);
}

TEST(NcclLines, AnyHeadingWillDoInTheLogButNotInOutput) {
  const std::string text = "E  assert ' NCCL WARN odd' in ''\n";
  EXPECT_EQ(SplitNcclLines(text).at(0).message, "odd' in ''");
  EXPECT_TRUE(FindNcclWarnings(text).empty());
}

TEST(NcclLines, WarningWithNoTextIsOne) {
  EXPECT_EQ(FindNcclWarnings("vm:42:43 [0] init.cc:25 NCCL WARN \n").size(), 1U);
}

}  // namespace
}  // namespace rankwatch
