#include "runner/report/terminal/progress.h"

#include <gtest/gtest.h>
#include <re2/re2.h>

#include <sstream>
#include <vector>

#include "tests/unit/report/samples.h"

namespace rankwatch {
namespace {

// What a terminal is left showing.
std::string Screen(const std::ostringstream& out) {
  std::string text = out.str();
  RE2::GlobalReplace(&text, R"([^\n]*\r\x1b\[K|\x1b\[\?7[lh])", "");
  return text;
}

TEST(Progress, ALogGetsPlainLinesOnly) {
  std::ostringstream out;
  Progress progress(out, {}, 0);
  progress.Update(0, 4, {}, 1);
  progress.TestDone(MixedReport().tests(0));
  progress.Print("a block");
  progress.Clear();
  EXPECT_EQ(out.str(), "PASSED     test_a.py::test_ok (0.3 s)\na block\n");
}

TEST(Progress, OnATerminalOnlyRedTestsAndBlocksScroll) {
  const std::vector<std::string> running = {"a", "b", "c"};
  std::ostringstream out;
  Progress progress(out, {}, 80);
  progress.Update(0, 0, {}, 0);
  EXPECT_EQ(Screen(out), "[0:00] 0 done");
  progress.TestDone(MixedReport().tests(0));
  progress.TestDone(MixedReport().tests(1));
  progress.Update(2, 4, running, 65);
  progress.Print("a block\n");
  const std::string scrolled = "CRASHED    test_outer.py::test_unit (4.1 s)\na block\n";
  EXPECT_EQ(Screen(out), scrolled + "[1:05] 2/4 done, 1 red  a +2");
  progress.Clear();
  EXPECT_EQ(Screen(out), scrolled);
}

TEST(Progress, TheStatusLineNeverWraps) {
  const std::vector<std::string> running = {"tests/测试\n\x1b[2Jtest_long.py::test_name", "b"};
  for (int columns = 1; columns < 80; ++columns) {
    std::ostringstream out;
    Progress(out, {}, columns).Update(1, 2, running, 3);
    EXPECT_LT(Screen(out).size(), columns);
    EXPECT_EQ(Screen(out).find_first_of("\n\x1b"), std::string::npos);
  }
}

}  // namespace
}  // namespace rankwatch
