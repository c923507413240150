#include "runner/verdict/gpu/gpu_errors.h"

#include <gtest/gtest.h>

namespace rankwatch {
namespace {

int NcclCodeIn(const std::string& output, bool uncaught_exception = false) {
  return NcclResultIn(ReasonIn(output, uncaught_exception)).value_or(NcclResult{}).code;
}

TEST(GpuErrors, ReasonIsTheLastLineThatTheProgramItselfWrote) {
  const std::string rule(74, '-');
  const std::string output = "out of memory, retrying\nbad shape\n\n" +
                             std::string("vm:7:7 [0] init.cc:9 NCCL WARN Cuda failure\n") + rule +
                             "\nMPI_ABORT was invoked on rank 0\nwith errorcode 1.\n" + rule + "\n";
  EXPECT_EQ(ReasonIn(output, false), "bad shape");
}

TEST(GpuErrors, PyTorchsAdviceDoesNotHideItsError) {
  const std::string output =
      "RuntimeError: CUDA error: device-side assert triggered\n"
      "CUDA kernel errors might be asynchronously reported at some other API call.\n"
      "For debugging consider passing CUDA_LAUNCH_BLOCKING=1\n"
      "Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.\n\n";
  EXPECT_EQ(StickyCudaErrorIn(ReasonIn(output, false)), "device-side assert triggered");
}

TEST(GpuErrors, AnEarlierExceptionIsNotTheReason) {
  EXPECT_EQ(ReasonIn("  what():  CUDA error: out of memory\nterminate called recursively\n", true),
            "");
}

TEST(GpuErrors, ErrorsOfTheHostAreNotTheGpus) {
  EXPECT_EQ(StickyCudaErrorIn("runtime error: load of misaligned address 0x1"), "");
  EXPECT_EQ(StickyCudaErrorIn("CUDA error: invalid argument"), "");
  EXPECT_EQ(GpuOomIn("MemoryError: out of memory"), "");
  EXPECT_EQ(GpuOomIn("Cuda failure 2 'out of memory'\nmore"), "Cuda failure 2 'out of memory'");
}

TEST(GpuErrors, NcclResultsAreKnownByTextNameOrNumber) {
  EXPECT_EQ(NcclCodeIn("vm: Test NCCL failure common.cu:9 'unhandled cuda error / '\n"
                       " .. vm pid 7: Test failure common.cu:5\n"),
            1);
  EXPECT_EQ(NcclCodeIn("  what():  NCCL error in: x.cpp:9\nncclSystemError: socket\n", true), 2);
  EXPECT_EQ(NcclCodeIn("ncclAllReduce returned 5\n"), 5);
  EXPECT_EQ(NcclCodeIn("open: invalid argument\n"), 0);
  EXPECT_EQ(NcclCodeIn("vm:7:7 [0] init.cc:9 NCCL WARN invalid usage\n"), 0);
}

TEST(GpuErrors, TakeAScriptsUncaughtExceptionWhateverFollowsIt) {
  const std::string reason = ReasonIn(R"([rank1]: Traceback (most recent call last):
[rank1]:   File "train.py", line 9, in <module>
[rank1]:     main()
[rank1]: torch.AcceleratorError: CUDA error: an illegal memory access was encountered
[rank1]: The CUDA driver logged these messages, which may provide useful details:
[rank1]: Sticky error detected
[rank1]:[W102 03:04:05.1 ProcessGroupNCCL.cpp:1] Warning: destroy_process_group() was not called
)",
                                      false);
  EXPECT_EQ(StickyCudaErrorIn(reason), "an illegal memory access was encountered");
}

TEST(GpuErrors, KnowTheEnginesLackOfMemoryInAnyCause) {
  // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one long message.
  for (const std::string text : {"Free memory on device cuda:0 (1/80 GiB) on startup is less than "
                                 "desired GPU memory utilization",
                                 "No available memory for the cache blocks.",
                                 "Not enough memory. Please try to increase --mem-fraction-static.",
                                 "Out of memory allocating 8,000 bytes",
                                 "RESOURCE_EXHAUSTED: Out of memory while trying to allocate"}) {
    pb::TestFailed failure;
    failure.set_message("RuntimeError: Executor worker returned error");
    EXPECT_EQ(GpuOomIn(ReasonOf(failure)), "");
    failure.add_causes()->set_message(text);
    EXPECT_NE(GpuOomIn(ReasonOf(failure)), "") << text;
  }
}

}  // namespace
}  // namespace rankwatch
