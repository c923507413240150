#include "runner/cluster/link/network.h"

#include <gtest/gtest.h>

#include <fstream>
#include <set>

namespace rankwatch {
namespace {

TEST(FindFreePort, GivesNoneTwiceAndNoneThatTheKernelHandsOut) {
  int kernels_lowest = 0;
  std::ifstream("/proc/sys/net/ipv4/ip_local_port_range") >> kernels_lowest;
  if (kernels_lowest < 16000) GTEST_SKIP() << "this kernel spares too few ports";
  std::set<int> ports;
  for (int count = 0; count < 200; ++count) ports.insert(FindFreePort());
  EXPECT_EQ(ports.size(), 200U);
  EXPECT_GT(*ports.begin(), 1023);
  EXPECT_LT(*ports.rbegin(), kernels_lowest);
}

}  // namespace
}  // namespace rankwatch
