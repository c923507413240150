#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "proto/control.pb.h"
#include "runner/witness/session_log.h"
#include "runner/witness/transcript.h"

namespace rankwatch {

// Follows a stock GoogleTest program by the lines that it prints and flushes around each test.
// A line counts only where the program could have printed it, and only for a test that it listed,
// so tests may print anything.
class GtestLines {
 public:
  GtestLines(const pb::WorkerSpec& spec, TrackedProcess& process, SessionLog& log);

  // Takes one line, with its newline. Returns true if a test starts with it.
  bool Read(std::string_view line);

 private:
  bool ReadBetweenTests(const std::string& line);
  void ReadInTest(const std::string& line);
  void Finish(pb::TestFinished::Result result, double duration_s);

  TrackedProcess& process_;
  SessionLog& log_;
  std::shared_ptr<Session> session_;
  bool awaits_run_line_ = false;  // The test of a rank counts as started from the launch on.
  std::set<std::string> tests_;
  std::map<std::string, std::string> first_of_suite_;
  Transcript text_;  // Of the running test.
};

}  // namespace rankwatch
