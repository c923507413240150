// How evidence from NCCL, the driver and the recorder reads.
#include <gmock/gmock.h>

#include <algorithm>

#include "runner/report/terminal/explain.h"
#include "runner/report/terminal/terminal.h"
#include "tests/unit/report/samples.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;

pb::Finding GpuFaultFinding() {
  return Parse<pb::Finding>(R"pb(
    cause: gpu_fault
    test: "t"
    summary: "rank 1 made GPU 3 fault"
    time_ns: 10000000000
    kernel: "top_p"
    nccl_warnings {
      rank: 1
      text: "Cuda failure 700"
      library { name: "NCCL" path: "/w/libnccl.so.2" version: "2.30.7" }
    }
    nccl_warnings { rank: 0 text: "Cuda failure 700" repeats: 2 }
    libraries { name: "cuBLAS" path: "/c/libcublas.so" }
    libraries { name: "NCCL" path: "/w/libnccl.so.2" version: "2.30.7" }
    gpu_memory {
      pid: 12
      index: 3
      total_bytes: 4096
      peak_bytes: 2048
      history { time_ns: 9000000000 process_bytes: 1024 device_bytes: 3072 }
    }
    kv_allocations { bytes: 1024 seconds_before: 0.4 in_flight: true }
    kv_trace {
      live_bytes: 2048
      peak_bytes: 3072
      in_flight_bytes: 1024
      events { kind: block_free pool: 1 blocks: 4 time_ns: 8000000000 }
    }
    collectives { function: "AllReduce" position: 811 count: 8 type: "float32" finished: true }
    collectives { function: "AllGather" position: 812 time_ns: 9500000000 }
    marks { text: "step 7" time_ns: 7000000000 }
    reproduce: "rankwatch run -- t"
    waive: "t SIGNATURE (9f2c41d0)"
  )pb");
}

TEST(FindingText, OfAGpuFault) {
  EXPECT_EQ(FindingText(GpuFaultFinding(), {}), R"(GPU FAULT  rank 1 made GPU 3 fault
  test       t
  cause      gpu_fault
  kernel     top_p
  nccl       ranks 0-1, 4 times: Cuda failure 700
  loaded     NCCL 2.30.7 at /w/libnccl.so.2
             cuBLAS of unknown version at /c/libcublas.so
  gpu memory GPU 3: 3 KiB of 4 KiB in use, 1 KiB by pid 12, peak 2 KiB
  kv cache   1 KiB in flight, asked for 0.4 s earlier
  kv trace   2 KiB live, peak 3 KiB; 1 KiB in flight
  issued     AllGather #812 (unfinished), 0.5 s earlier
             AllReduce #811 of 8 float32
  marks      step 7, 3 s earlier
  reproduce  rankwatch run -- t
  waive      t SIGNATURE (9f2c41d0)
)");
}

TEST(FindingText, ClaimsNoEndOrPositionThatNcclDoesNotTell) {
  const auto finding = Parse<pb::Finding>("collectives { function: 'Send' source: 'nccl' }");
  EXPECT_THAT(FindingText(finding, {}), HasSubstr("  issued     Send\n"));
}

TEST(FindingText, StaysShortWithMuchGpuEvidence) {
  pb::Finding finding = GpuFaultFinding();
  for (int count = 0; count < 500; ++count) {
    finding.MergeFrom(GpuFaultFinding());
    finding.add_nccl_warnings()->set_text("\x1b[2J\n" + std::to_string(count));
    finding.add_libraries()->set_path(std::to_string(count));
  }
  const std::string text = FindingText(finding, {});
  EXPECT_LT(std::ranges::count(text, '\n'), 40);
  EXPECT_EQ(text.find('\x1b'), std::string::npos);
}

TEST(ExplainTest, TellsGpuMemoryOverTimeAndKvEvents) {
  pb::Report report;
  *report.add_findings() = GpuFaultFinding();
  const std::string text = ExplainTest(report, "t", {});
  EXPECT_THAT(text, HasSubstr("3 KiB  " + std::string(10, '#') + std::string(20, '+') + "\n"));
  EXPECT_THAT(text, HasSubstr("kv events  blocks of pool 1: 4 blocks freed, 2 s earlier\n"));
}

TEST(FailureText, NamesNcclsWarningAndLibrary) {
  pb::Report report = MixedReport();
  pb::TestResult& test = *report.mutable_tests(2);
  *test.add_nccl_warnings() = GpuFaultFinding().nccl_warnings(0);
  const std::string rows =
      "  nccl       rank 1: Cuda failure 700\n  loaded     NCCL 2.30.7 at /w/libnccl.so.2\n";
  EXPECT_THAT(FailureText(test, {}), HasSubstr(rows));
  EXPECT_EQ(JunitQuery(report, "//failure"), "ring.cc:9: Failure\n\n" + rows);
}

}  // namespace
}  // namespace rankwatch
