#include "runner/witness/output/line_shape.h"

#include <gmock/gmock.h>

namespace rankwatch {
namespace {

TEST(LineShape, IgnoresWhatChangesWhileNothingHappens) {
  for (const auto& [one, other] : std::vector<std::pair<std::string, std::string>>{
           {"12:00:01,5 127.0.0.1:4001 GET /v1/models 404",
            "12:00:02,7 127.0.0.1:4002 GET /v1/models 404"},
           {"waiting for the server, attempt 1", "waiting for the server, attempt 2"},
           {"no block found in 60 seconds", "no block found in 120 seconds"},
           {" 10%| 1/10 [00:05<00:45, 5.0s/it]", " 10%| 1/10 [00:06<00:54, 6.0s/it]"}})
    EXPECT_EQ(ShapeOf(one), ShapeOf(other)) << one;
}

TEST(LineShape, KeepsCounters) {
  EXPECT_NE(ShapeOf("12:00:01 step 7 took 0.5s"), ShapeOf("12:00:02 step 8 took 0.5s"));
  EXPECT_NE(ShapeOf("Processed prompts: 10%| 1/10"), ShapeOf("Processed prompts: 20%| 2/10"));
}

TEST(WithoutRepeats, ShortensOnlyLongRuns) {
  std::string text = "loading\n";
  for (int poll = 0; poll < 5; ++poll) text += "polling\nGET /health 503\n";
  EXPECT_EQ(WithoutRepeats(text + "end"),
            "loading\npolling\nGET /health 503\n[8 repeated lines left out]\nend");
  EXPECT_EQ(WithoutRepeats("a\na\n\na\n"), "a\na\n\na\n");
}

}  // namespace
}  // namespace rankwatch
