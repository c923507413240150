#include "runner/verdict/results/verdict.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "runner/verdict/results/live_results.h"
#include "tests/unit/verdict/moments.h"

namespace rankwatch {
namespace {

constexpr const char* kGangEnded = "gang: 1 gang_ended {}";
constexpr const char* kRunFinished = "run_finished {}";
constexpr const char* kTimeLimit =
    "gang: 1 worker: 1 time_limit_passed {pid: 7 limit_s: 60 whereabouts {tests: 't'}}";

TEST(Verdict, APeerThatAbortsIsAConsequence) {
  const pb::Report report = ReportOnTwoRanks({{11, DeathOfRank(1, kSegfault, "Sample")},
                                              {12, DeathOfRank(0, kAbort, "Receive")},
                                              {13, kGangEnded},
                                              {13, kRunFinished}});
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::segfault);
  EXPECT_EQ(report.findings(0).rank(), 1);
  EXPECT_EQ(report.findings(0).consequences_size(), 1);
  EXPECT_EQ(report.exit_status(), 1);
}

TEST(Verdict, OneBugOnTwoRanksIsOneFindingAndTwoBugsAreTwo) {
  const auto with = [](const std::string& second) {
    return ReportOnTwoRanks(
        {{11, DeathOfRank(0, kSegfault, "Sample")}, {12, DeathOfRank(1, kSegfault, second)}});
  };
  EXPECT_EQ(with("Sample").findings_size(), 1);
  const pb::Report two = with("Evict");
  ASSERT_EQ(two.findings_size(), 2);
  EXPECT_NE(two.findings(0).signature(), two.findings(1).signature());
}

TEST(Verdict, TwoBugsAtTheSameTimeAreBothNews) {
  Verdict verdict;
  LiveResults live_results;
  size_t told = 0;
  for (const std::string& text :
       {std::string("gang: 1 gang_started {ranks: 2}"), DeathOfRank(0, kSegfault, "Sample"),
        DeathOfRank(1, kSegfault, "Evict"), std::string(kGangEnded)}) {
    const pb::Event event = EventOf("time_ns: 5 " + text);
    verdict.Add(event);
    told += live_results.Read(verdict, event).findings.size();
  }
  EXPECT_EQ(told, 2U);
}

TEST(Verdict, NoPrefixOfARunIsGreen) {
  Moments moments = {{1, "run_started {plan {entries {name: 'e' framework: pytest}}}"},
                     {2, "gang: 1 gang_started {entry: 'e' ranks: 1}"},
                     {3, "gang: 1 worker: 1 test_started {tests: 't'}"},
                     {4, "gang: 1 worker: 1 test_finished {tests: 't'}"},
                     {5, "gang: 1 worker: 1 worker_ended {exit_code: 0}"},
                     {6, kGangEnded},
                     {7, kRunFinished}};
  EXPECT_EQ(VerdictOn(moments).Report().exit_status(), 0);
  while (!moments.empty()) {
    moments.pop_back();
    EXPECT_EQ(VerdictOn(moments).Report().exit_status(), 3);
  }
}

TEST(Verdict, ATestThatHangsAfterAFaultLastsUntilItsLimit) {
  for (const char* fault : {"gpu_event {xid_code: 79 pids: 7 whereabouts {tests: 't'}}",
                            "ending {signal {name: 'SIGFPE'} process {pid: 8 ancestors: 7 "
                            "whereabouts {tests: 't'}}}"}) {
    const pb::Report report =
        ReportOnTwoRanks({{12, std::string("gang: 1 worker: 2 ") + fault}, {70, kTimeLimit}});
    ASSERT_EQ(report.findings_size(), 1) << fault;
    EXPECT_EQ(report.findings(0).time_ns(), 12'000'000'000) << fault;
    EXPECT_EQ(report.tests(0).duration_s(), 60) << fault;
  }
}

TEST(Verdict, AHangTellsWhatCouldNotBeSeenOfItsProcess) {
  const pb::Report report = ReportOnTwoRanks(
      {{70, kTimeLimit}, {71, "gang: 1 worker: 1 look {processes {pid: 7 missing: 'no py-spy'}}"}});
  EXPECT_THAT(report.findings(0).evidence(), testing::Contains("no py-spy"));
}

TEST(Verdict, ATestsWildClockGivesADurationThatCanBeWritten) {
  for (const std::string duration : {"nan", "-5", "inf"}) {
    const pb::Report report = ReportOnTwoRanks(
        {{11, "gang: 1 worker: 1 test_finished {tests: 't' duration_s: " + duration + "}"}});
    EXPECT_EQ(report.tests(0).duration_s(), duration == "inf" ? 1e9 : 0) << duration;
  }
}

TEST(Verdict, RanksOfExecMayRunDifferentCommands) {
  Moments moments;
  for (const char* name : {"serve", "ask"}) {
    moments.emplace_back(
        1, fmt::format("run_started {{exec_ranks: 2 plan {{entries {{name: '{}'}}}}}}", name));
    moments.emplace_back(1, fmt::format("gang: 1 gang_started {{entry: '{}' ranks: 2}}", name));
  }
  moments.emplace_back(2, DeathOfRank(0, kSegfault, "Sample"));
  EXPECT_EQ(VerdictOn(moments).Report().findings_size(), 1);
}

TEST(Verdict, RoundsAreToldInTheirOrderThoughTheJournalHoldsThemAsTheyEnded) {
  Moments moments = {{1, "run_started {plan {entries {name: 'e'}}}"}};
  for (const int round : {3, 2}) {
    moments.emplace_back(2, fmt::format("gang: {0} gang_started {{entry: 'e' round: {0}}}", round));
    moments.emplace_back(2, fmt::format("gang: {} ending {{signal {{{}}} process {{whereabouts "
                                        "{{tests: 't' phase: call role: TEST_PROCESS}}}}}}",
                                        round, kSegfault));
  }
  EXPECT_EQ(VerdictOn(moments).Report().findings(0).round(), 2);
}

TEST(LostRecords, APeersAbortDoesNotPassForTheCause) {
  const pb::Report report =
      ReportOnTwoRanks({{11, ""},
                        {11, "gang: 1 worker: 2 worker_ended {fatal_signal: 'SIGSEGV'}"},
                        {12, DeathOfRank(0, kAbort, "Receive")}});
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_THAT(report.findings(0).evidence(0),
              testing::AllOf(testing::HasSubstr("uncertain"), testing::HasSubstr("rank 1 died")));
}

TEST(LostRecords, ATestDoesNotPassWithoutTheResultOfEachRank) {
  Moments moments = {{11, "gang: 1 worker: 1 test_started {tests: 'u'}"},
                     {12, "gang: 1 worker: 1 test_finished {tests: 'u'}"},
                     {14, kGangEnded}};
  EXPECT_EQ(ReportOnTwoRanks(moments).tests(1).outcome(), pb::Outcome::passed);
  moments.emplace_back(13, "");
  EXPECT_EQ(ReportOnTwoRanks(moments).tests(1).outcome(), pb::Outcome::not_run);
}

TEST(LostRecords, AGangWhoseEndIsLostEndsWithTheRun) {
  const pb::Report report = ReportOnTwoRanks(
      {{11, DeathOfRank(0, "name: 'SIGKILL' sender {relation: OUTSIDER}", "Sample")},
       {12, ""},
       {13, kRunFinished}});
  EXPECT_EQ(report.tests(0).outcome(), pb::Outcome::crashed);
}

TEST(LostRecords, ARankIsNotBlamedForHavingLostItsStacks) {
  const std::string look = "look {processes {pid: 7 whereabouts {tests: 't'} threads {tid: 7 ";
  const pb::Report report = ReportOnTwoRanks(
      {{70, kTimeLimit},
       {71, "gang: 1 worker: 1 " + look + "stacks_key: 5}}}"},
       {71, "gang: 1 worker: 2 " + look + "native_stack {module: 'x' function: 'Load'}}}}"}});
  EXPECT_EQ(report.findings(0).rank(), 1);
  EXPECT_THAT(report.findings(0).evidence(), testing::Contains("the stacks of rank 0 are missing"));
}

}  // namespace
}  // namespace rankwatch
