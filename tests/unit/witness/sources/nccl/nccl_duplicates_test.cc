#include "runner/witness/sources/nccl/nccl_duplicates.h"

#include <gmock/gmock.h>

namespace rankwatch {
namespace {

NcclLine WarningOf(const std::string& message) {
  return FindNcclWarnings("host:42:42 [0] init.cc:1 NCCL WARN " + message + "\n").at(0);
}

TEST(NcclDuplicates, TakesAWarningFromTheLogOrFromMemoryButNotBoth) {
  NcclDuplicates duplicates;
  EXPECT_TRUE(duplicates.IsNewInLog(WarningOf("first")));
  EXPECT_FALSE(duplicates.IsNewInMemory(42, "first"));
  EXPECT_TRUE(duplicates.IsNewInMemory(42, "second"));
  EXPECT_FALSE(duplicates.IsNewInLog(WarningOf("second")));
  EXPECT_TRUE(duplicates.IsNewInLog(WarningOf("second")));
  duplicates.Inherit(43, 42);
  EXPECT_FALSE(duplicates.IsNewInMemory(43, "first"));
  duplicates.Forget(42);
  EXPECT_TRUE(duplicates.IsNewInMemory(42, "first"));
}

TEST(NcclDuplicates, PassesOverALineOnceForEachTimeThatItWasExpected) {
  NcclDuplicates duplicates;
  duplicates.ExpectInOutput(WarningOf("whole"));
  duplicates.ExpectCutInOutput(42, WarningOf("cu").text);
  for (const char* message : {"whole", "cut by other output"}) {
    EXPECT_FALSE(duplicates.IsNewInOutput(WarningOf(message), 1));
    EXPECT_TRUE(duplicates.IsNewInOutput(WarningOf(message), 1));
  }
}

TEST(NcclDuplicates, PassesOverWhatAnOuterTestRepeats) {
  NcclDuplicates duplicates;
  EXPECT_TRUE(duplicates.IsNewInOutput(WarningOf("inner"), 2));
  EXPECT_FALSE(duplicates.IsNewInOutput(WarningOf("inner"), 1));
}

}  // namespace
}  // namespace rankwatch
