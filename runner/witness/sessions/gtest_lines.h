#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "proto/control.pb.h"
#include "runner/witness/model/line_buffer.h"
#include "runner/witness/sessions/session_log.h"

namespace rankwatch {

// Follows a stock GoogleTest program by the lines that it prints and flushes around each test.
// A line counts only where the program could have printed it, and only for a test that it listed,
// so tests may print anything. A name may hold anything too, as RegisterTest allows.
class GtestLines {
 public:
  GtestLines(const pb::WorkerSpec& spec, TrackedProcess& process, SessionLog& log);

  // Takes one line, with its newline. Returns true if a test starts with it.
  bool Read(std::string_view line);

 private:
  bool ReadBetweenTests(const std::string& line);
  bool ReadName(std::string name);
  void ReadInTest(std::string_view line);
  void Keep(std::string_view text);
  void Finish(pb::TestFinished::Result result, std::optional<std::uint64_t> milliseconds);

  TrackedProcess& process_;
  SessionLog& log_;
  std::shared_ptr<Session> session_;
  bool awaits_run_line_ = false;  // The test of a rank counts as started from the launch on.
  std::map<std::string, std::string>
      tests_;  // Their ids, by the ways in which they may be printed.
  std::map<std::string, std::string> first_of_suite_;
  std::string begun_name_;  // The first lines of a name that has more.

  // Of the running test.
  std::string printed_name_;  // Its first line.
  LineBuffer text_;
  std::string first_failure_;  // From its heading on.
};

}  // namespace rankwatch
