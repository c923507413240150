#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runner/verdict/findings/findings.h"
#include "runner/verdict/gpu/nccl_warnings.h"
#include "tests/unit/verdict/events.h"

namespace rankwatch {
namespace {

// Ranks on one node that have loaded the driver. Each event comes a millisecond after the last.
class GpuCauses : public testing::Test {
 protected:
  static constexpr const char* kIllegal = "CUDA error: an illegal memory access was encountered";

  void Start(int ranks) {
    gang.start.set_ranks(ranks);
    AddToAll("library_loaded {pid: 7 library {name: 'CUDA driver'}}", true);
  }

  void Add(int rank, const std::string& text) {
    pb::Event event = EventOf(text);
    event.set_worker(rank + 1);
    event.set_time_ns(now += 1'000'000);
    gang.Add(event);
  }

  void AddToAll(const std::string& text, bool starts = false) {
    for (int rank = 0; rank < gang.start.ranks(); ++rank) {
      if (starts) Add(rank, fmt::format("worker_started {{rank: {} host: 'vm' pid: 7}}", rank));
      Add(rank, text);
    }
  }

  // One rank fails. With an `xid`, every witness reports that first, for NVML's `pid`.
  void Fail(const std::string& test, int rank, const std::string& message, int xid = 0,
            int pid = 7) {
    AddToAll(fmt::format("test_started {{tests: '{}'}}", test));
    if (xid != 0) {
      AddToAll(
          fmt::format("gpu_event {{index: 2 xid_code: {} pids: {} whereabouts {{tests: '{}'}}}}",
                      xid, pid, test));
      AddToAll(fmt::format("gpu_memory {{pid: {} history {{device_bytes: 9}}}}", pid));
    }
    Add(rank, fmt::format("test_failed {{tests: '{}' pid: 7 message: '{}'}}", test, message));
    for (int each = 0; each < gang.start.ranks(); ++each) {
      Add(each, fmt::format("test_finished {{tests: '{}' result: {}}}", test,
                            each == rank ? "FAILED" : "PASSED"));
    }
  }

  std::vector<Judgement> Judged() const { return JudgeGang({}, {}, gang); }

  GangRecord gang;
  std::int64_t now = 0;
};

TEST_F(GpuCauses, NcclsLastErrorIsNotToldBesideItsLine) {
  Start(1);
  for (const char* text : {"no comm", "no comm [argcheck.cc:32]", "no root"})
    Add(0, fmt::format("nccl_logged {{warnings {{pid: 7 text: '{}'}} whereabouts {{tests: 't'}}}}",
                       text));
  pb::Whereabouts where;
  where.add_tests("t");
  const NcclWarnings warnings = NcclWarningsAt(gang, where, {});
  ASSERT_EQ(warnings.size(), 2);
  EXPECT_EQ(warnings[0].text(), "no comm [argcheck.cc:32]");
  EXPECT_EQ(warnings[1].text(), "no root");
}

TEST_F(GpuCauses, XidOfUnknownPidsNamesNoRank) {
  Start(4);
  Fail("t", 0, "assert 0 != 0", 31, 0);
  ASSERT_EQ(Judged().size(), 1U);
  const pb::Finding finding = Judged()[0].finding;
  EXPECT_EQ(finding.summary(),
            "one of ranks 0-3 on vm hit Xid 31 (a GPU memory page fault) on GPU 2");
  EXPECT_EQ(finding.rank(), -1);
}

TEST_F(GpuCauses, RanksOwnErrorNamesItButGivesItNoPeersMemory) {
  Start(4);
  Fail("t", 2, kIllegal, 31, 0);
  ASSERT_EQ(Judged().size(), 1U);
  const pb::Finding finding = Judged()[0].finding;
  EXPECT_THAT(finding.summary(), testing::StartsWith("rank 2 on vm (pid 7) hit Xid 31"));
  EXPECT_TRUE(finding.gpu_memory().empty());
}

TEST_F(GpuCauses, UnlistedXidNeedsTheTestsOwnError) {
  Start(1);
  Fail("a", 0, "assert 0 != 0", 145);
  Fail("b", 0, kIllegal, 145);
  const std::vector<Judgement> judged = Judged();
  ASSERT_EQ(judged.size(), 2U);
  EXPECT_EQ(judged[0].finding.severity(), pb::Severity::warning);
  EXPECT_EQ(judged[1].finding.severity(), pb::Severity::error);
  EXPECT_THAT(judged[1].finding.summary(), testing::HasSubstr("hit Xid 145"));
}

TEST_F(GpuCauses, LateXidExplainsAPlainFailureOnlyIfItConcernsTheWholeGpu) {
  Start(1);
  for (const int xid : {31, 79}) {
    Add(0, fmt::format(
               "gpu_event {{xid_code: {0} pids: 7 late: true whereabouts {{tests: '{0}'}}}}", xid));
    Fail(std::to_string(xid), 0, "assert 0 != 0");
  }
  const std::vector<Judgement> judged = Judged();
  ASSERT_EQ(judged.size(), 2U);
  EXPECT_EQ(judged[0].finding.severity(), pb::Severity::warning);
  EXPECT_EQ(judged[1].finding.severity(), pb::Severity::error);
}

TEST_F(GpuCauses, AnEventOfALaterVersionsKindIsAWarning) {
  Start(1);
  Add(0, "gpu_event {kind: 10 xid_code: 79 pids: 7}");
  ASSERT_EQ(Judged().size(), 1U);
  EXPECT_THAT(Judged()[0].finding.summary(), testing::HasSubstr("an error of an unknown kind"));
  EXPECT_EQ(Judged()[0].finding.severity(), pb::Severity::warning);
}

TEST_F(GpuCauses, OnlyTheSameErrorFollowsFromAFault) {
  Start(1);
  Fail("first", 0, "CUDA error: device-side assert triggered");
  Fail("oom", 0, "CUDA error: out of memory");
  Fail("image", 0, "CUDA error: no kernel image is available for execution on the device");
  Fail("quote", 0, "AssertionError: no device-side assert triggered");
  Fail("same", 0, "cuCtxSynchronize: CUDA_ERROR_ASSERT");
  Fail("vague", 0, "CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling cublasSgemm");
  Fail("other", 0, kIllegal);
  const std::vector<Judgement> judged = Judged();
  ASSERT_EQ(judged.size(), 3U);
  EXPECT_THAT(judged[0].later_failures, testing::UnorderedElementsAre("same", "vague"));
  EXPECT_EQ(judged[1].finding.cause(), pb::Cause::gpu_oom);
  EXPECT_EQ(judged[2].test, "other");
}

TEST_F(GpuCauses, WhatGoogleTestExpectedDidNotHappen) {
  Start(1);
  const std::string equality = R"(Expected equality of these values:\n  Call()\n    Which is: )";
  Fail("a", 0, equality + R"(0\n  cudaErrorMemoryAllocation\n    Which is: 2)");
  Fail("b", 0, equality + R"(\"no error\"\n  \"an illegal memory access was encountered\")");
  Fail("c", 0, R"(Value of: Is(cudaErrorAssert)\n  Actual: false\nExpected: true)");
  Fail("d", 0, "Expected: (Call()) != (cudaErrorAssert), actual: 710 vs 710");
  EXPECT_TRUE(Judged().empty());
  Fail("e", 0, equality + R"(cudaErrorMemoryAllocation\n  cudaSuccess)");
  Fail("f", 0, std::string(R"(Expected: Call() throws nothing.\n  Actual: it throws )") + kIllegal);
  ASSERT_EQ(Judged().size(), 2U);
  EXPECT_EQ(Judged()[0].finding.cause(), pb::Cause::gpu_oom);
  EXPECT_EQ(Judged()[1].finding.cause(), pb::Cause::gpu_fault);
}

}  // namespace
}  // namespace rankwatch
