// A stock GoogleTest binary for a world of two ranks.
#include <gtest/gtest.h>
#include <mpi.h>

namespace {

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
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) PackShard();
  EXPECT_EQ(CountRanks(), 2);
}

TEST(Last, Passes) { EXPECT_EQ(CountRanks(), 2); }

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
