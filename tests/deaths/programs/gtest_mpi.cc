// A stock GoogleTest binary for a world of two ranks.
#include <gtest/gtest.h>
#include <mpi.h>
#include <unistd.h>

#include <cstdlib>

namespace {

int Rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int CountRanks() {
  int count = 1;
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return count;
}

void PackShard() {
  int* volatile shard = nullptr;
  *shard = 0;
}

TEST(First, Passes) { EXPECT_EQ(CountRanks(), 2); }

TEST(Dies, OnRankOne) {
  if (Rank() == 1) PackShard();
  EXPECT_EQ(CountRanks(), 2);
}

TEST(Quits, OnRankOne) {
  if (Rank() == 1) _exit(0);
}

TEST(Fails, OnRankOne) { EXPECT_NE(Rank(), 1); }

TEST(Skips, Everywhere) { GTEST_SKIP(); }

TEST(Last, Passes) { EXPECT_EQ(CountRanks(), 2); }

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  if (std::getenv("QUIET_PEERS") && Rank() > 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
  }
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
