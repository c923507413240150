#pragma once

#include <ostream>
#include <span>
#include <string>
#include <string_view>

#include "proto/report.pb.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// Shows a run as it goes. A CI log gets a plain line for each test. A terminal gets one status
// line that is redrawn in place; only red and flaky tests and printed blocks scroll above it.
//
// Every call but TestDone flushes. A failed write is left in the stream's state for the caller.
class Progress {
 public:
  // `terminal_columns` is 0 for a CI log. `out` must outlive this.
  Progress(std::ostream& out, Style style, int terminal_columns);

  // Writes `block` as it is, and ends its last line.
  void Print(std::string_view block);
  // For the CI server to obey.
  void PrintCommands(std::string_view lines);

  // The line of one that `is_explained` by a block of its own has no message.
  void TestDone(const pb::TestResult& test, bool is_explained = false);

  // `total` is 0 while it is not known. `running` holds the ids of tests.
  void Update(size_t done, size_t total, std::span<const std::string> running, double elapsed_s);

  // Takes the status line away until the next Update.
  void Clear();

 private:
  void Scroll(std::string_view lines);
  void Draw();

  std::ostream& out_;
  Style style_;
  size_t columns_;
  size_t red_tests_ = 0;
  std::string status_;  // What is on the screen.
};

}  // namespace rankwatch
