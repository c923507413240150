// A thousand tests on a stand-in's GPU, of which three fault. Every launch after a fault fails.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace {

class Kernels : public testing::TestWithParam<int> {
 protected:
  static void SetUpTestSuite() {
    const std::string allocate =
        "python3 -c 'import cuda_driver as c; c.allocate(c.GIB, pid=" + std::to_string(getpid()) +
        ")'";
    // NOLINTNEXTLINE(bugprone-command-processor): the test needs a shell.
    ASSERT_EQ(std::system(allocate.c_str()), 0);
  }
};

TEST_P(Kernels, Launch) {
  static bool is_broken = false;
  is_broken = is_broken || GetParam() % 333 == 101;
  if (is_broken) FAIL() << "CUDA error: an illegal memory access was encountered";
}

INSTANTIATE_TEST_SUITE_P(Gpu, Kernels, testing::Range(0, 1000));

}  // namespace
