#include "runner/verdict/verdict.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <random>

namespace rankwatch {
namespace {

using Lines = std::vector<std::string>;

pb::Report ReportOf(const Lines& lines) {
  Verdict verdict;
  for (const std::string& line : lines) {
    pb::Event event;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(line, &event)) << line;
    verdict.Add(event);
  }
  return verdict.Report();
}

// The events of a rank whose process dies of `signal` in test t.
Lines RankThatDies(int rank, int time, const std::string& signal, const std::string& function) {
  const std::string who = "gang: 1 worker: " + std::to_string(rank + 1);
  return {who + " time_ns: 2 worker_started {pid: 7 rank: " + std::to_string(rank) + "}",
          who + " time_ns: 3 test_started {tests: 't'}",
          who + " time_ns: " + std::to_string(time) + " ending {traced: true tid: 7 signal {" +
              signal +
              "} process {pid: 7 whereabouts {tests: 't' role: TEST_PROCESS in_session: true} "
              "threads {tid: 7 native_stack {module: 'x' function: '" +
              function + "'}}}}",
          who + " time_ns: 90 worker_ended {}"};
}

// A finished run in which the ranks' events arrive in an order that `seed` picks.
Lines RunOf(std::vector<Lines> ranks, unsigned seed = 0) {
  Lines lines = {
      "time_ns: 1 run_started {plan {entries {name: 'e' framework: pytest}}}",
      "time_ns: 1 gang: 1 gang_started {entry: 'e' ranks: " + std::to_string(ranks.size()) + "}"};
  for (std::mt19937 random(seed); !ranks.empty(); std::erase(ranks, Lines())) {
    Lines& rank = ranks[random() % ranks.size()];
    lines.push_back(rank.front());
    rank.erase(rank.begin());
  }
  lines.insert(lines.end(), {"time_ns: 99 gang: 1 gang_ended {}", "time_ns: 99 run_finished {}"});
  return lines;
}

constexpr const char* kSegfault = "name: 'SIGSEGV' origin: FAULT";
constexpr const char* kAbort = "name: 'SIGABRT' origin: RAISED";

TEST(Verdict, PeersThatAbortAreConsequencesInWhateverOrderTheyReport) {
  const std::vector ranks = {RankThatDies(0, 30, kAbort, "Receive"),
                             RankThatDies(1, 20, kAbort, "Receive"),
                             RankThatDies(2, 10, kSegfault, "Sample")};
  const pb::Report report = ReportOf(RunOf(ranks));
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::segfault);
  EXPECT_EQ(report.findings(0).rank(), 2);
  EXPECT_EQ(report.findings(0).consequences_size(), 2);
  EXPECT_EQ(report.exit_status(), 1);
  for (unsigned seed = 1; seed < 50; ++seed) {
    EXPECT_EQ(ReportOf(RunOf(ranks, seed)).DebugString(), report.DebugString()) << seed;
  }
}

TEST(Verdict, OneBugOnTwoRanksIsOneFindingAndTwoBugsAreTwo) {
  const Lines first = RankThatDies(0, 10, kSegfault, "Sample");
  EXPECT_EQ(ReportOf(RunOf({first, RankThatDies(1, 20, kSegfault, "Sample")})).findings_size(), 1);
  const pb::Report two = ReportOf(RunOf({first, RankThatDies(1, 20, kSegfault, "Evict")}));
  ASSERT_EQ(two.findings_size(), 2);
  EXPECT_NE(two.findings(0).signature(), two.findings(1).signature());
}

TEST(Verdict, NoPrefixOfARunIsGreen) {
  Lines lines = RunOf({{"gang: 1 worker: 1 test_started {tests: 't'}",
                        "gang: 1 worker: 1 test_finished {tests: 't'}",
                        "gang: 1 worker: 1 worker_ended {exit_code: 0}"}});
  EXPECT_EQ(ReportOf(lines).exit_status(), 0);
  while (!lines.empty()) {
    lines.pop_back();
    EXPECT_EQ(ReportOf(lines).exit_status(), 3);
  }
}

}  // namespace
}  // namespace rankwatch
