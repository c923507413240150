#include "runner/verdict/timeline/timeline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/unit/verdict/events.h"

namespace rankwatch {
namespace {

// Of events at whole milliseconds since the run started.
pb::Timeline TimelineAfter(const std::vector<std::pair<int, std::string>>& events) {
  Verdict verdict;
  const auto add = [&](std::int64_t milliseconds, const std::string& text) {
    pb::Event event = EventOf(text);
    event.set_time_ns(1'800'000'000'000'000'000 + milliseconds * 1'000'000);
    verdict.Add(event);
  };
  add(0, "run_started {plan {entries {name: 'a' command: 'pytest'} entries {name: 'b'}}}");
  for (const auto& [milliseconds, text] : events) add(milliseconds, text);
  return TimelineOf(verdict, verdict.Report());
}

std::string SegfaultOf(const std::string& process) {
  return "ending {traced: true fatal_signal: 'SIGSEGV' signal {name: 'SIGSEGV' origin: FAULT} "
         "process {" +
         process + "}}";
}

std::vector<std::string> TreeLines(const pb::Timeline::Setting& setting) {
  std::vector<std::string> lines;
  for (const pb::Timeline::Relative& one : setting.tree()) {
    lines.push_back(fmt::format("{}{} {} {}", std::string(one.depth(), '-'), one.pid(),
                                fmt::join(one.command(), " "),
                                pb::Timeline::Relative::Part_Name(one.part())));
  }
  return lines;
}

TEST(Timeline, GangsShareATrackUnlessTheyOverlapAndARunningTestLastsUntilNow) {
  const pb::Timeline timeline = TimelineAfter({
      {1, "gang: 1 gang_started {entry: 'a' ranks: 1}"},
      {2, "gang: 2 gang_started {entry: 'b' ranks: 1}"},
      {3, "gang: 1 worker: 1 test_started {tests: 't'}"},
      {4, "gang: 2 worker: 1 test_started {tests: 't'}"},
      {5, "gang: 1 worker: 1 test_finished {tests: 't' duration_s: 0.002}"},
      {6, "gang: 1 gang_ended {}"},
      {9, "gang: 3 gang_started {entry: 'a' ranks: 1}"},
  });
  std::vector<std::string> gangs;
  for (const pb::Timeline::Gang& gang : timeline.gangs()) {
    gangs.push_back(fmt::format("track {}: test {} at {} for {}", gang.track(),
                                fmt::join(gang.tests(), ""), fmt::join(gang.test_starts_us(), ""),
                                fmt::join(gang.test_lengths_us(), "")));
  }
  EXPECT_THAT(gangs,
              testing::ElementsAre("track 0: test 0 at 3000 for 2000",
                                   "track 1: test 1 at 4000 for 5000", "track 0: test  at  for "));
}

TEST(Timeline, ATreeHasTheLivingWithTheCauseFirst) {
  const pb::Timeline timeline = TimelineAfter({
      {1, "gang: 1 gang_started {entry: 'a' ranks: 2}"},
      {1, "gang: 1 worker: 1 worker_started {rank: 0 pid: 10}"},
      {1, "gang: 1 worker: 2 worker_started {rank: 1 pid: 20}"},
      {2, "gang: 1 worker: 2 ending {exit_code: 1 process {pid: 21 ancestors: 20}}"},
      {7,
       "gang: 1 worker: 2 " + SegfaultOf("pid: 23 ancestors: [22, 20] command: 'serve' rank: 5")},
      {9, "gang: 1 gang_ended {}"},
  });
  ASSERT_EQ(timeline.settings_size(), 1);
  EXPECT_EQ(timeline.settings(0).time_us(), 7000);
  EXPECT_THAT(TreeLines(timeline.settings(0)),
              testing::ElementsAre("20 pytest bystander", "-22  bystander", "--23 serve cause",
                                   "10 pytest bystander"));
  ASSERT_EQ(timeline.gangs(0).ranks_size(), 3);
  EXPECT_TRUE(timeline.gangs(0).ranks(2).spawned());
  EXPECT_EQ(timeline.gangs(0).ranks(2).rank(), 5);
}

TEST(Timeline, AWideGangKeepsItsCauseInABoundedTree) {
  std::vector<std::pair<int, std::string>> events = {
      {1, "gang: 1 gang_started {entry: 'a' ranks: 500}"}};
  for (int rank = 0; rank < 500; ++rank) {
    events.emplace_back(1, fmt::format("gang: 1 worker: {0} worker_started {{rank: {1} pid: {0}}}",
                                       rank + 1, rank));
  }
  events.emplace_back(5, "gang: 1 worker: 400 " + SegfaultOf("pid: 400"));
  events.emplace_back(9, "gang: 1 gang_ended {}");
  const pb::Timeline::Setting setting = TimelineAfter(events).settings(0);
  EXPECT_EQ(TreeLines(setting).front(), "400 pytest cause");
  EXPECT_EQ(setting.tree_size(), 40);
  EXPECT_EQ(setting.left_out(), 460);
}

}  // namespace
}  // namespace rankwatch
