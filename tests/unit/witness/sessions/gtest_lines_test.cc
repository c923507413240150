#include "runner/witness/sessions/gtest_lines.h"

#include <gmock/gmock.h>

#include "tests/unit/witness/imagined_worker.h"

namespace rankwatch {
namespace {

// The events of one kind for a binary that lists `ids` and prints `output`.
std::vector<pb::Event> FollowGtest(const std::vector<std::string>& ids, std::string_view output,
                                   pb::Event::KindCase kind = pb::Event::kTestFinished) {
  pb::WorkerSpec spec;
  for (const std::string& id : ids) spec.add_known_tests(id);
  ImaginedWorker worker(spec);
  GtestLines lines(worker.spec, *worker.process, worker.log);
  lines.Read("[==========] Running 1 test from 1 test suite.\n");
  for (size_t end = 0; (end = output.find('\n') + 1) > 0; output.remove_prefix(end))
    lines.Read(output.substr(0, end));
  return worker.TakeEvents(kind);
}

TEST(GtestLines, KnowsANameHoweverItIsPrinted) {
  const std::vector<std::pair<std::string, std::string>> listed_and_printed = {
      {"A.b", "A.b"},           {"A.b c, d", "A.b c, d"},       {"A.two\n1", "A.two\n1"},
      {"A.two\n2", "A.two\n2"}, {"A.\uFFFD", "A.\xff"},         {"A.[1m]", "A.[1m]"},
      {"A.[5m]", "A.[5m]"},     {"A.[31mred", "A.\x1b[31mred"}, {"A.bell", "A.be\all"}};
  std::vector<std::string> ids;
  std::string output;
  for (const auto& [listed, printed] : listed_and_printed) {
    ids.push_back(listed);
    output += "\x1b[0;32m[ RUN      ] \x1b[m" + printed + "\nno newline[  FAILED  ] " + printed +
              ", where GetParam() = 1 (5 ms)\n";
  }
  std::vector<std::string> failed;
  for (const pb::Event& event : FollowGtest(ids, output)) {
    EXPECT_EQ(event.test_finished().result(), pb::TestFinished::FAILED);
    failed.push_back(event.test_finished().tests(0));
  }
  EXPECT_EQ(failed, ids);
}

TEST(GtestLines, IgnoresTheResultOfATestWithALongerName) {
  EXPECT_EQ(FollowGtest({"A.b", "A.b c"}, "[ RUN      ] A.b\n[       OK ] A.b c (0 ms)\n").size(),
            0U);
}

TEST(GtestLines, TakesNoDurationThatIsNoNumber) {
  for (const std::string& time : {std::string("nan"), std::string("-1"), std::string(400, '9')}) {
    const auto events =
        FollowGtest({"A.b"}, "[ RUN      ] A.b\n[       OK ] A.b (" + time + " ms)\n");
    EXPECT_THAT(events.at(0).test_finished().duration_s(),
                testing::AllOf(testing::Ge(0), testing::Lt(1e6)));
  }
}

TEST(GtestLines, KeepsTheFirstFailureWhateverFollows) {
  const std::string output = "[ RUN      ] A.b\na.cc:1: Failure\nthe first\n\n" +
                             std::string(1 << 20, 'x') + "\n[  FAILED  ] A.b (0 ms)\n";
  const pb::TestFailed failure =
      FollowGtest({"A.b"}, output, pb::Event::kTestFailed).at(0).test_failed();
  EXPECT_EQ(failure.message(), "the first");
  EXPECT_TRUE(failure.details().starts_with("[earlier output left out]\n"));
  EXPECT_EQ(failure.details().size(), LineBuffer::kKept);
}

}  // namespace
}  // namespace rankwatch
