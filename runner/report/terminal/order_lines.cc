#include "runner/report/terminal/order_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runner/report/sections/test_sections.h"
#include "runner/report/text/printable.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {

std::string OrderLines(const pb::Report& report, const std::string& run) {
  constexpr size_t kMostLines = 3;
  std::string text;
  size_t leavers = 0;
  for (const pb::TestResult& test : report.tests()) {
    // Threads are left by many a healthy test.
    const auto first = std::ranges::find_if(test.left_behind(), [](const pb::Leftover& one) {
      return one.kind() != pb::Leftover::thread;
    });
    if (first == test.left_behind().end() || ++leavers > kMostLines) continue;
    const std::string more =
        test.left_behind_size() > 1 ? fmt::format(" and {} more", test.left_behind_size() - 1) : "";
    text += PrintableLine(fmt::format(
                "left:   {} left {}{}", test.id(),
                LeftoversSectionOfTest(test).rows[first - test.left_behind().begin()], more)) +
            "\n";
  }
  if (leavers > kMostLines)
    text += fmt::format("left:   … and {} in report.json\n",
                        Counted(leavers - kMostLines, "more test"));
  for (size_t count = 0; const pb::TestResult& test : report.tests()) {
    if (!test.passed_alone() || ++count > kMostLines) continue;
    text += PrintableLine(fmt::format("alone:  {} passed when it was retried alone. If an earlier "
                                      "test breaks it, this finds which:",
                                      test.id())) +
            "\n" +
            PrintableLine(fmt::format("        rankwatch polluter {} {}", run,
                                      ShellLine(std::array{test.id()}))) +
            "\n";
  }
  return text;
}

}  // namespace rankwatch
