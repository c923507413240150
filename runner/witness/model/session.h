#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "proto/journal.pb.h"
#include "proto/process.pb.h"
#include "runner/os/clock.h"
#include "runner/os/fd.h"
#include "runner/witness/model/line_buffer.h"

namespace rankwatch {

// One run of a test framework in one process: a pytest session, a GoogleTest program, or a command
// that is a single test. Times are on the monotonic clock.
struct Session {
  enum class Kind {
    kCommand,    // A single test, which its exit status passes or fails.
    kPausing,    // It can stand still before a result, as pytest does.
    kRunningOn,  // It cannot, like GoogleTest.
  };

  // One of the files that pytest captures output in, and how far the witness has read it.
  struct CaptureFile {
    Fd file;
    std::uint64_t read = 0;
  };

  Kind kind = Kind::kCommand;
  pid_t pid = 0;
  std::string token;
  std::string root;  // As in pb::SessionStarted.
  std::shared_ptr<Session> outer;
  bool inner = false;     // A test started it, so its tests are not the run's.
  bool delegate = false;  // It runs tests for `outer`.
  bool finished = false;
  bool at_gate = false;
  // For a rank of GoogleTest that has printed no line so far, and so counts as a command: the file
  // that GoogleTest keeps for as long as its tests run.
  std::filesystem::path exit_guard;

  pb::TestsCollected collected;  // While the list comes in parts.
  size_t collected_bytes = 0;

  std::string test;  // Or the file being collected. Empty between tests.
  pb::Phase::Value phase = pb::Phase::startup;
  bool in_test = false;
  Nanos test_started = 0;
  Nanos limit_started = 0;    // The same moment, on the clock of the time limits.
  double marked_limit_s = 0;  // That of the test's own `timeout` mark.
  double own_limit_s = 0;
  Nanos own_limit_set = 0;
  std::string interruption;
  bool has_failed = false;  // The running test.
  // As in pb::WorkerMessage::Fixtures. An inner session has none.
  std::string starting_fixture;
  google::protobuf::RepeatedPtrField<std::string> fixtures;
  google::protobuf::RepeatedPtrField<std::string> holders;

  Nanos fixture_started = 0;
  std::map<std::string, double> setups_s;  // Of the fixtures that the running test has set up.
  std::set<std::string> costly_fixtures;   // By key.

  std::array<CaptureFile, 2> capture_files;
  int capture_round = 0;  // Rises each time that pytest empties the files.
  LineBuffer captured;    // Since the test started.

  // The last one is set up. With an empty name, no other is from now on.
  void StartFixture(const std::string& fixture) {
    if (starting_fixture.empty() && fixture.empty()) return;
    const Nanos began = std::exchange(fixture_started, MonotonicNow());
    if (!starting_fixture.empty()) setups_s[starting_fixture] += ToSeconds(fixture_started - began);
    starting_fixture = fixture;
  }

  // Whether an exit now would be an early one.
  bool IsUnderWay() const {
    std::error_code error;
    return !finished && (kind != Kind::kCommand || std::filesystem::exists(exit_guard, error));
  }

  // The running tests of this session and those around it, outermost first.
  google::protobuf::RepeatedPtrField<std::string> Tests() const {
    auto tests = outer ? outer->Tests() : google::protobuf::RepeatedPtrField<std::string>();
    if (!test.empty()) *tests.Add() = test;
    return tests;
  }

  // Of the innermost test, if any is running.
  pb::Phase::Value CurrentPhase() const {
    return test.empty() && inner && outer ? outer->CurrentPhase() : phase;
  }

  // The limit that pytest-timeout has set, if it has passed; otherwise 0.
  double PassedOwnLimit() const {
    // The timer may have started before the witness heard of it.
    constexpr double kSlack = 0.9;
    return ToSeconds(MonotonicNow() - own_limit_set) >= kSlack * own_limit_s ? own_limit_s : 0;
  }
};

}  // namespace rankwatch
