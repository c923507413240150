// A stock GoogleTest binary. Each run picks First, one other suite or test, and Last.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void EvictBlock() {
  int* volatile block = nullptr;
  *block = 0;
}

void AwaitReply() { pause(); }

TEST(First, Passes) { EXPECT_GT(getpid(), 0); }

TEST(Dies, OfFault) {
  std::fputs("evicting block 12\n", stderr);
  EvictBlock();
}

TEST(Dies, OfAbort) { std::abort(); }

TEST(Dies, OfExit) { std::exit(0); }

TEST(Dies, OfHang) { AwaitReply(); }

TEST(Dies, InChild) {
  const pid_t child = fork();
  if (child == 0) EvictBlock();
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Dies, OnRankOne) {
  const char* rank = std::getenv("RANK");
  ASSERT_NE(rank, nullptr);
  if (std::string_view(rank) == "1") EvictBlock();
}

class Width : public testing::TestWithParam<int> {};

TEST_P(Width, Fits) {
  if (GetParam() == 2) EvictBlock();
}

INSTANTIATE_TEST_SUITE_P(Beams, Width, testing::Values(1, 2, 4));

// Not named *DeathTest, which GoogleTest would run ahead of First.
void ExpectDeaths(const char* style) {
  GTEST_FLAG_SET(death_test_style, style);
  EXPECT_DEATH(EvictBlock(), "");
  EXPECT_DEATH(std::abort(), "");
  EXPECT_EXIT(std::exit(4), testing::ExitedWithCode(4), "");
  EXPECT_EXIT(std::raise(SIGKILL), testing::KilledBySignal(SIGKILL), "");
}

TEST(Expects, FastDeaths) { ExpectDeaths("fast"); }

TEST(Expects, ThreadsafeDeaths) { ExpectDeaths("threadsafe"); }

TEST(Last, Passes) { EXPECT_GT(getpid(), 0); }

}  // namespace
