#include "runner/witness/sources/gpu/gpu_tenancy.h"

#include <gtest/gtest.h>
#include <unistd.h>

namespace rankwatch {
namespace {

// A rank of two, with one GPU each, that sees these.
pb::WorkerSpec RankSeeing(const std::vector<std::string>& gpus) {
  pb::WorkerSpec spec;
  spec.set_core_folder(std::to_string(getpid()));
  spec.mutable_entry()->set_ranks(2);
  spec.mutable_entry()->mutable_gpus()->set_kind(pb::GpuNeed::COUNT);
  spec.mutable_entry()->mutable_gpus()->set_count(1);
  spec.mutable_gpus()->Add(gpus.begin(), gpus.end());
  return spec;
}

TEST(GpuTenancy, OnlyTheLastToLeaveIsAlone) {
  GpuTenancy first(RankSeeing({"0", "1"}));
  GpuTenancy second(RankSeeing({"0", "1"}));
  const GpuTenancy of_another_gang(RankSeeing({"2", "3"}));
  EXPECT_TRUE(first.LookForPeers());
  EXPECT_FALSE(second.Leave());
  EXPECT_TRUE(first.Leave());
}

TEST(GpuTenancy, PeerThatWasNeverSeenMayStillBeThere) {
  EXPECT_FALSE(GpuTenancy(RankSeeing({"0", "1"})).Leave());
}

TEST(GpuTenancy, RankWithGpusOfItsOwnIsAlone) {
  EXPECT_TRUE(GpuTenancy(RankSeeing({"0"})).Leave());
}

}  // namespace
}  // namespace rankwatch
