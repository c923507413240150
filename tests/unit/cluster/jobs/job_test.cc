#include "runner/cluster/jobs/job.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "tests/unit/text_format.h"

namespace rankwatch {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// A job of one entry, whose launches are judged by the real verdict. A launch is told as the steps
// of its one worker.
class JobTest : public testing::Test {
 protected:
  using Steps = std::vector<std::string>;

  void Plan(const std::string& entry, const std::string& rest = "") {
    plan_ = FromText<pb::Plan>(
        fmt::format(R"(entries {{ name: "e" ranks: 1 jobs: 1 {} }} {})", entry, rest));
    Resume();
  }

  void Resume() {
    pb::Event start;
    *start.mutable_run_started()->mutable_plan() = plan_;
    verdict_.Add(start);
    job_ = std::make_unique<Job>(plan_, plan_.entries(0), 0, 0, verdict_);
  }

  Job::Launch Launch(const std::vector<Steps>& parts, bool cut_short = false) {
    if (job_->Finished()) throw std::logic_error("the job is finished");
    Job::Launch launch = job_->TakeLaunch();
    ++gang_;
    Add("gang_started { " + launch.gang.ShortDebugString() + " }");
    Add("worker_started { pid: 7 }");
    for (const Steps& steps : parts)
      std::ranges::for_each(steps, std::bind_front(&JobTest::Add, this));
    Add(fmt::format("gang_ended {{ cut_short: {} }}", cut_short));
    job_->Conclude(verdict_.Gangs().at(gang_), verdict_.ResultsOfGang(gang_));
    return launch;
  }

  void Add(const std::string& text) {
    verdict_.Add(FromText<pb::Event>(
        fmt::format("time_ns: {} gang: {} worker: 1 {}", ++time_, gang_, text)));
  }

  static Steps Collect(const Steps& ids, int max_failures = 0) {
    return {"session_started {}",
            fmt::format(R"(tests_collected {{ max_failures: {} tests {{ id: "{}" }} }})",
                        max_failures, fmt::join(ids, R"(" } tests { id: ")"))};
  }
  static Steps Start(const std::string& id) {
    return {fmt::format(R"(test_started {{ tests: "{}" }})", id)};
  }
  static Steps Pass(const std::string& id) {
    return {Start(id)[0], fmt::format(R"(test_finished {{ tests: "{}" }})", id)};
  }
  static Steps Fail(const std::string& id) {
    return {Start(id)[0], fmt::format(R"(test_failed {{ tests: "{}" phase: call }})", id),
            fmt::format(R"(test_finished {{ tests: "{}" result: FAILED }})", id)};
  }
  static Steps Die(const std::string& where) {
    return {fmt::format(R"(ending {{ fatal_signal: "SIGABRT" signal {{ name: "SIGABRT" }}
                process {{ pid: 7 whereabouts {{ role: TEST_PROCESS in_session: true {} }} }} }})",
                        where),
            R"(worker_ended { fatal_signal: "SIGABRT" })"};
  }
  static Steps Crash(const std::string& id) {
    Steps steps = Die(fmt::format(R"(tests: "{}" phase: call)", id));
    steps.insert(steps.begin(), Start(id)[0]);
    return steps;
  }
  static Steps Exit(int status) {
    return {fmt::format("session_finished {{ exit_status: {} }}", status),
            fmt::format("worker_ended {{ exit_code: {} }}", status)};
  }

  static Steps Known(const Job::Launch& launch) {
    Steps ids;
    ids.assign(launch.spec.known_tests().begin(), launch.spec.known_tests().end());
    return ids;
  }

  pb::Plan plan_;
  Verdict verdict_;
  std::unique_ptr<Job> job_;
  int gang_ = 0;
  int time_ = 0;
};

TEST_F(JobTest, NeedsOneLaunchForASessionThatEndsInOrder) {
  Plan("framework: pytest");
  EXPECT_FALSE(job_->Started());
  EXPECT_FALSE(Launch({Collect({"a", "b"}), Pass("a"), Fail("b"), Exit(1)}).spec.has_selection());
  EXPECT_TRUE(job_->Started());
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, GoesOnBehindEachCrash) {
  Plan("framework: pytest");
  Launch({Collect({"a", "b", "c"}), Crash("a")});
  EXPECT_THAT(Launch({Collect({"b", "c"}), Crash("b")}).spec.selection().done(), ElementsAre("a"));
  const pb::Selection last = Launch({Collect({"c"}), Crash("c")}).spec.selection();
  EXPECT_THAT(last.done(), ElementsAre("a", "b"));
  EXPECT_THAT(last.collected(), ElementsAre("a", "b", "c"));
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, DoesNotLoopOnADeathThatSettlesNothing) {
  Plan("framework: pytest");
  Launch({Collect({"a", "b"}), Crash("a")});
  Launch({Die("phase: startup")});
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, LeavesOutAFileThatKillsItsCollector) {
  Plan("framework: pytest");
  Launch({{"session_started {}"}, Die(R"(tests: "bad.py" phase: collection)")});
  EXPECT_THAT(Launch({Collect({"a"}), Pass("a"), Exit(0)}).spec.selection().fatal_collectors(),
              ElementsAre("bad.py"));
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, RetriesARedTestAloneBeforeItGoesOn) {
  Plan("framework: pytest retries: 2");
  Launch({Collect({"a", "b"}), Crash("a")});
  for (const int attempt : {1, 2}) {
    const Job::Launch retry = Launch({Collect({"a"}), Fail("a"), Exit(1)});
    EXPECT_EQ(retry.gang.attempt(), attempt);
    EXPECT_THAT(retry.spec.entry().only(), ElementsAre("a"));
  }
  EXPECT_EQ(Launch({Collect({"b"}), Pass("b"), Exit(0)}).gang.attempt(), 0);
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, EndsRetriesAtAPassOrAtATryWithNoResult) {
  Plan("framework: pytest retries: 5");
  Launch({Collect({"a", "b"}), Fail("a"), Fail("b"), Exit(1)});
  Launch({Collect({"a"}), Pass("a"), Exit(0)});
  EXPECT_THAT(Launch({Die("phase: startup")}).spec.entry().only(), ElementsAre("b"));
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, TriesADeathThatPassesAloneAgainBehindItsPredecessors) {
  Plan("framework: pytest retries: 2");
  Launch({Collect({"b", "a", "c"}), Pass("b"), Pass("a"), Crash("c")});
  for (const int attempt : {1, 2}) {
    const Job::Launch alone = Launch({Collect({"c"}), Pass("c"), Exit(0)});
    EXPECT_TRUE(alone.gang.provisional());
    EXPECT_EQ(verdict_.Report().tests(2).outcome(), pb::Outcome::crashed);
    const Job::Launch behind =
        Launch({Collect({"b", "a", "c"}), Pass("b"), Fail("a"),
                attempt == 1 ? Crash("c") : Pass("c"), attempt == 1 ? Steps() : Exit(1)});
    EXPECT_EQ(behind.gang.attempt(), attempt);
    EXPECT_THAT(behind.gang.confirms(), ElementsAre("c"));
    EXPECT_THAT(behind.spec.selection().order(), ElementsAre("b", "a", "c"));
  }
  EXPECT_TRUE(job_->Finished());
  EXPECT_EQ(verdict_.Report().tests(1).outcome(), pb::Outcome::passed);
  EXPECT_EQ(verdict_.Report().tests(2).outcome(), pb::Outcome::flaky);
}

TEST_F(JobTest, LeavesADeathRedWhenItsPredecessorDiesInItsPlace) {
  Plan("framework: pytest retries: 5");
  Launch({Collect({"a", "b"}), Pass("a"), Crash("b")});
  Launch({Collect({"b"}), Pass("b"), Exit(0)});
  Resume();
  EXPECT_THAT(Launch({Collect({"a", "b"}), Crash("a")}).gang.confirms(), ElementsAre("b"));
  for (const pb::Report report = verdict_.Report(); const pb::TestResult& test : report.tests())
    EXPECT_EQ(test.outcome(), pb::Outcome::crashed) << test.id();
}

TEST_F(JobTest, GoesOnAfterASessionThatWasBrokenOff) {
  Plan("framework: pytest");
  Launch(
      {Collect({"a", "b"}),
       Pass("a"),
       {"session_finished { exit_status: 3 broken_off: true }", "worker_ended { exit_code: 3 }"}});
  Launch({Collect({"b"}), Pass("b"), Exit(0)});
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, ReplacesAWorkerThatIsKilledAtStartUpTwiceAndLeavesTheRestToAResumedRun) {
  Plan("framework: pytest");
  Launch({Collect({"a", "b"}), Crash("a")});
  for (int launch = 0; launch < 3; ++launch) {
    Launch({{R"(ending { fatal_signal: "SIGKILL" signal { name: "SIGKILL" }
                process { pid: 7 whereabouts { role: TEST_PROCESS phase: startup } } })",
             R"(worker_ended { fatal_signal: "SIGKILL" })"}});
  }
  EXPECT_TRUE(job_->Finished());
  verdict_.Add(FromText<pb::Event>(R"(job_finished { entry: "e" })"));
  verdict_.Add(FromText<pb::Event>("run_finished {}"));
  EXPECT_FALSE(verdict_.Report().complete());
  EXPECT_EQ(verdict_.Report().exit_status(), 1);
  Resume();
  EXPECT_THAT(Launch({Collect({"b"}), Pass("b"), Exit(0)}).spec.selection().done(),
              ElementsAre("a"));
  verdict_.Add(FromText<pb::Event>("run_finished {}"));
  EXPECT_TRUE(verdict_.Report().complete());
}

TEST_F(JobTest, LaunchesOnceMoreForTheCoverageThatALastWorkerDiedWith) {
  Plan("framework: pytest");
  const Steps measuring = {"session_started { measures_coverage: true }"};
  Launch({Collect({"a"}), measuring, Crash("a")});
  Launch({measuring, Die("phase: startup")});
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, StopsAtMaxfailUnlessTheFailureIsForgiven) {
  Plan("framework: pytest retries: 1");
  Launch({Collect({"a", "b", "c"}, 1), Fail("a"), Exit(1)});
  Launch({Collect({"a"}, 1), Pass("a"), Exit(0)});
  EXPECT_THAT(Launch({Collect({"b", "c"}, 1), Crash("b")}).spec.selection().done(),
              ElementsAre("a"));
  Launch({Collect({"b"}, 1), Crash("b")});
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, GoesOnAfterAWaivedFailureHasStoppedTheSession) {
  Plan("framework: pytest", R"(waivers { kind: xfail name: "a" })");
  Launch({Collect({"a", "b"}), Fail("a"), Exit(1)});
  Launch({Collect({"b"}), Pass("b"), Exit(0)});
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, RunsAScriptAgainUntilItHasNoFurtherSession) {
  Plan("framework: pytest wrapped: true retries: 1");
  Launch({Collect({"a"}), Fail("a"), Exit(1)});
  Launch({Collect({"a"}), Pass("a"), Exit(0)});
  Launch({Collect({"b", "c"}), Crash("b")});
  Launch({Collect({"b"}), Crash("b")});
  EXPECT_THAT(Launch({Collect({"c"}), Pass("c"), Exit(0)}).spec.selection().done(),
              ElementsAre("a", "b"));
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, GivesEachIsolatedTestALaunch) {
  Plan("framework: pytest isolate: true");
  EXPECT_TRUE(Launch({Collect({"a", "b"}), Pass("a"), Exit(0)}).spec.selection().first_only());
  Launch({Collect({"b"}), Pass("b"), Exit(0)});
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, ListsABinarysTestsAndFiltersThemOnlyAfterACrash) {
  Plan("framework: gtest");
  EXPECT_TRUE(Launch({Collect({"S.a", "S.b"}), Exit(0)}).gang.listing());
  EXPECT_TRUE(Launch({Crash("S.a")}).spec.unfiltered());
  const Job::Launch rest = Launch({Pass("S.b"), Exit(0)});
  EXPECT_FALSE(rest.spec.unfiltered());
  EXPECT_THAT(Known(rest), ElementsAre("S.b"));
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, EndsWhenABinaryCannotBeListed) {
  Plan("framework: gtest");
  Launch({Die("phase: startup")});
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, LaunchesRanksOfABinaryForEachTestUnlessTheyCanPause) {
  Plan("framework: gtest");
  plan_.mutable_entries(0)->set_ranks(2);
  for (const bool listens : {false, true}) {
    plan_.mutable_entries(0)->set_listens(listens);
    Resume();
    Launch({Collect({"S.a", "S.b"}), Exit(0)});
    EXPECT_EQ(Known(job_->TakeLaunch()).size(), listens ? 2 : 1);
  }
}

TEST_F(JobTest, RunsAPlainCommandOnceAndRetriesIt) {
  Plan("framework: command retries: 1");
  Launch({Crash("e")});
  EXPECT_EQ(Launch({Crash("e")}).gang.attempt(), 1);
  EXPECT_TRUE(job_->Finished());
  Resume();
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, LeavesATestThatWasCutShortToAResumedRun) {
  Plan("framework: pytest");
  Launch({Collect({"a", "b", "c"}), Pass("a"), Start("b")}, true);
  EXPECT_TRUE(job_->LeftTestsBehind());
  EXPECT_THAT(job_->TakeLaunch().spec.selection().done(), ElementsAre("a", "b"));
  Resume();
  EXPECT_THAT(job_->TakeLaunch().spec.selection().done(), ElementsAre("a"));
}

TEST_F(JobTest, ResumesFromTheStartWhenOnlyTheExitWasCutShort) {
  Plan("framework: pytest");
  Launch({Collect({"a"}), Pass("a")}, true);
  Resume();
  EXPECT_THAT(job_->TakeLaunch().spec.selection().done(), IsEmpty());
}

TEST_F(JobTest, ResumesItsRetriesUnlessItHadFinished) {
  Plan("framework: pytest retries: 1");
  Launch({Collect({"a"}), Fail("a"), Exit(1)});
  Resume();
  EXPECT_EQ(job_->TakeLaunch().gang.attempt(), 1);
  verdict_.Add(FromText<pb::Event>(R"(job_finished { entry: "e" })"));
  Resume();
  EXPECT_TRUE(job_->Finished());
}

TEST_F(JobTest, TakesItsPartOfAShardInEveryRound) {
  Plan("framework: pytest shard { index: 1 count: 2 }");
  plan_.mutable_entries(0)->set_jobs(3);
  const Job::Launch launch = Job(plan_, plan_.entries(0), 2, 4, verdict_).TakeLaunch();
  EXPECT_EQ(launch.spec.selection().part().ShortDebugString(), "index: 2 count: 3");
  EXPECT_EQ(launch.gang.round(), 4);
}

}  // namespace
}  // namespace rankwatch
