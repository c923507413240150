#include "runner/run_folder/output_logs.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "runner/os/scratch_folder.h"

namespace rankwatch {
namespace {

constexpr OutputLimits kSmallLimits = {.each = 8000, .in_all = 10000, .each_later = 800};

std::string NumberedLines(int count) {
  std::string text;
  for (int line = 0; line < count; ++line) text += fmt::format("{:09}\n", line);
  return text;
}

TEST(OutputLogs, KeepAllUpToTheLimit) {
  const ScratchFolder folder;
  OutputLogs logs(kSmallLimits);
  logs.Append(folder.Path() / "log", NumberedLines(800));
  EXPECT_EQ(ReadFile(folder.Path() / "log"), NumberedLines(800));
}

TEST(OutputLogs, KeepTheStartAndTheEndAndCountTheRest) {
  const std::string printed = NumberedLines(5000);
  for (const size_t piece : {77, 1000, 8001, 50000}) {
    const ScratchFolder folder;
    OutputLogs logs(kSmallLimits);
    for (size_t at = 0; at < printed.size(); at += piece) {
      logs.Append(folder.Path() / "log", printed.substr(at, piece));
      ASSERT_LE(std::filesystem::file_size(folder.Path() / "log"), kSmallLimits.each);
    }
    const std::string kept = *ReadFile(folder.Path() / "log");
    const size_t tail = kept.size() - (kept.find("]\n") + 2);
    EXPECT_GE(tail, 1000);
    EXPECT_EQ(kept, fmt::format("{}\n[rankwatch: {} bytes of output are left out here]\n{}",
                                printed.substr(0, 6000), printed.size() - 6000 - tail,
                                printed.substr(printed.size() - tail)));
  }
}

TEST(OutputLogs, ShrinkOnceTheRunHasKeptItsShare) {
  const ScratchFolder folder;
  OutputLogs logs(kSmallLimits);
  const auto kept_of_7000 = [&](const char* name) {
    logs.Append(folder.Path() / name, NumberedLines(700));
    logs.Close(folder.Path() / name);
    return std::filesystem::file_size(folder.Path() / name);
  };
  EXPECT_EQ(kept_of_7000("first"), 7000);
  EXPECT_EQ(kept_of_7000("second"), 7000);
  EXPECT_LE(kept_of_7000("third"), 800);
  logs.Remove(folder.Path() / "first");
  EXPECT_FALSE(std::filesystem::exists(folder.Path() / "first"));
  EXPECT_EQ(kept_of_7000("fourth"), 7000);
}

}  // namespace
}  // namespace rankwatch
