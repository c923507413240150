// What waivers, retries and repeats forgive, and what they must not hide.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "runner/verdict/results/verdict.h"
#include "tests/unit/verdict/events.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;

// A run of the pytest entry e, each event a millisecond after the last.
class Forgiveness : public testing::Test {
 protected:
  void Add(const std::string& text, int worker = 1) {
    pb::Event& event = events_.emplace_back(EventOf(text));
    event.set_time_ns(std::ssize(events_) * 1'000'000);
    event.set_gang(worker < 0 ? 0 : gang_);
    event.set_worker(std::max(worker, 0));
  }

  void Launch(const std::string& more = "", int ranks = 1) {
    ++gang_;
    Add(fmt::format("gang_started {{entry: 'e' ranks: {} {}}}", ranks, more), 0);
    for (int rank = 0; rank < ranks; ++rank)
      Add(fmt::format("worker_started {{pid: 7 rank: {}}}", rank), rank + 1);
  }

  void Begin(const std::string& test = "t", int worker = 1) {
    Add(fmt::format("test_started {{tests: '{}'}}", test), worker);
  }

  void Fail(const std::string& tests, const std::string& message = "assert 0") {
    Add(fmt::format("test_failed {{pid: 7 tests: [{}] message: '{}'}}", tests, message));
    Add(fmt::format("test_finished {{tests: [{}] result: FAILED}}", tests));
  }

  void Pass(const std::string& test = "t") {
    Begin(test);
    Add(fmt::format("test_finished {{tests: '{}'}}", test));
  }

  // Of the worker's own process if `where` has that role, and else of a child.
  void Die(const std::string& signal, const std::string& function, const std::string& where,
           int worker = 1) {
    const bool own = where.find("role: TEST_PROCESS") != std::string::npos;
    Add(fmt::format("ending {{traced: true tid: {0} signal {{name: '{1}' origin: {2}}} process "
                    "{{pid: {0} {3} whereabouts {{{4}}} threads {{tid: {0} native_stack "
                    "{{module: 'x' function: '{5}'}}}}}}}}",
                    own ? 7 : 8, signal, signal == "SIGSEGV" ? "FAULT" : "RAISED",
                    own ? "" : "ancestors: 7", where, function),
        worker);
  }

  void End(int session_status, int exit_code) {
    Add(fmt::format("session_finished {{exit_status: {}}}", session_status));
    Add(fmt::format("worker_ended {{exit_code: {}}}", exit_code));
    Add("gang_ended {}", 0);
  }

  void EndByDeath() {
    Add("worker_ended {fatal_signal: 'SIGSEGV'}");
    Add("gang_ended {}", 0);
  }

  pb::Report Judge(const std::string& entry = "") const {
    Verdict verdict;
    verdict.Add(EventOf(
        fmt::format("run_started {{plan {{entries {{name: 'e' framework: pytest {}}} {}}}}}", entry,
                    waivers_)));
    for (const pb::Event& event : events_) verdict.Add(event);
    verdict.Add(EventOf("run_finished {}"));
    return verdict.Report();
  }

  // Waives the first error by its signature, and judges again.
  pb::Report WaiveNext(const std::string& entry = "") {
    pb::Report report = Judge(entry);
    const auto error =
        std::ranges::find(report.findings(), pb::Severity::error, &pb::Finding::severity);
    EXPECT_NE(error, report.findings().end());
    if (error == report.findings().end()) return report;
    waivers_ += fmt::format("waivers {{kind: signature name: '*' tolerated_signature: '{}'}}",
                            error->signature());
    return Judge(entry);
  }

  static constexpr const char* kInTest =
      "tests: 't' phase: call role: TEST_PROCESS in_session: true";
  static constexpr const char* kAtStartUp = "phase: startup role: TEST_PROCESS";

  std::vector<pb::Event> events_;
  std::string waivers_;
  int gang_ = 0;
};

TEST_F(Forgiveness, AWarningHidesNoErrorWithItsSignature) {
  Launch("round: 1");
  Die("SIGSEGV", "Load", "phase: startup");
  Pass();
  End(0, 0);
  EXPECT_EQ(Judge().exit_status(), 0);
  Launch("round: 2");
  Die("SIGSEGV", "Load", kAtStartUp);
  EndByDeath();
  const pb::Report report = Judge();
  ASSERT_EQ(report.findings_size(), 2);
  EXPECT_EQ(report.findings(0).signature(), report.findings(1).signature());
  EXPECT_EQ(report.exit_status(), 1);
}

TEST_F(Forgiveness, AFailureExplainsOnlyTheStatusOfAFailure) {
  waivers_ = "waivers {kind: xfail name: 't'}";
  for (const auto& [session, exit_code, status] :
       {std::tuple(1, 1, 0), {2, 2, 0}, {0, 1, 0}, {1, 23, 1}, {0, 23, 1}}) {
    events_.clear();
    Launch();
    Begin();
    Fail("'t'");
    End(session, exit_code);
    EXPECT_EQ(Judge().exit_status(), status) << session << " " << exit_code;
  }
}

TEST_F(Forgiveness, BelowAWrapperItIsPytestsOwnStatusThatCounts) {
  waivers_ = "waivers {kind: xfail name: 't'}";
  for (const auto& [own, wrappers, status] : {std::tuple(1, 8, 0), {23, 1, 1}}) {
    events_.clear();
    Launch();
    Begin();
    Fail("'t'");
    Add(
        fmt::format("ending {{exit_code: {} process {{pid: 8 whereabouts {{role: TEST_PROCESS "
                    "phase: after_session}}}}}}",
                    own));
    End(1, wrappers);
    EXPECT_EQ(Judge("wrapped: true").exit_status(), status) << own;
  }
}

TEST_F(Forgiveness, ARetryNeedNotMeetACheckOfTheWholeSession) {
  for (const auto& [exit_code, status] : {std::pair(1, 0), {23, 1}}) {
    events_.clear();
    Launch();
    Begin();
    Fail("'t'");
    End(1, 1);
    Launch("attempt: 1");
    Pass();
    End(1, exit_code);
    EXPECT_EQ(Judge().exit_status(), status) << exit_code;
  }
}

TEST_F(Forgiveness, ASignatureHidesNoOtherInnerTest) {
  Launch();
  Begin();
  Fail("'t', 'regressed'");
  Die("SIGSEGV", "Known", "tests: ['t', 'known'] role: INNER_TEST_PROCESS in_session: true");
  Fail("'t'");
  End(1, 1);
  const pb::Report report = WaiveNext();
  EXPECT_EQ(report.exit_status(), 1);
  EXPECT_EQ(report.tests(0).message(), "regressed failed: assert 0");

  pb::Event& second_try = events_[4];
  second_try.mutable_test_finished()->set_result(pb::TestFinished::PASSED);
  EXPECT_EQ(Judge().exit_status(), 0);
}

TEST_F(Forgiveness, AFailureAfterAWaivedCrashIsShown) {
  Launch();
  Begin();
  Die("SIGSEGV", "Known", "tests: 't'");
  Fail("'t'", "unrelated");
  End(1, 1);
  const pb::Report report = WaiveNext();
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_THAT(report.tests(0).message(), HasSubstr("the test then failed: unrelated"));
}

TEST_F(Forgiveness, ADeathOnAnotherRankNeedsItsOwnSignatureOutsideCommunication) {
  for (const auto& [function, status] : {std::pair("Evict", 1), {"MPI_Allreduce", 0}}) {
    events_.clear();
    waivers_.clear();
    Launch("", 2);
    Begin("t", 1);
    Begin("t", 2);
    Die("SIGSEGV", "Known", kInTest);
    Die("SIGABRT", function, kInTest, 2);
    EndByDeath();
    EXPECT_EQ(Judge().findings_size(), 1);
    EXPECT_EQ(WaiveNext().exit_status(), status) << function;
    if (status != 0) {
      EXPECT_EQ(WaiveNext().exit_status(), 0);
    }
  }
}

TEST_F(Forgiveness, AWaivedDeathAtStartUpLosesAJobsTests) {
  Launch("job: 0");
  Die("SIGSEGV", "Load", kAtStartUp);
  EndByDeath();
  Launch("job: 1");
  Pass();
  End(0, 0);
  const pb::Report report = WaiveNext("jobs: 2");
  ASSERT_EQ(report.exit_status(), 3);
  EXPECT_THAT(report.problems(0).summary(), HasSubstr("a waived death at start-up"));
}

TEST_F(Forgiveness, AHaltLeavesAJobThatHadNotCollectedToRunAgain) {
  Launch();
  Begin();
  Fail("'t'");
  End(1, 1);
  Add("run_halted {}", -1);
  const pb::Report report = Judge("jobs: 2");
  ASSERT_EQ(report.tests_size(), 2);
  EXPECT_EQ(report.tests(1).id(), "e");
  EXPECT_EQ(report.tests(1).outcome(), pb::Outcome::not_run);
}

TEST_F(Forgiveness, AHaltedRunIsNeverGreen) {
  Launch();
  Pass();
  End(0, 0);
  Add("run_halted {}", -1);
  EXPECT_EQ(Judge().exit_status(), 3);
}

TEST_F(Forgiveness, ATestToRunAgainMustBeFound) {
  Launch();
  Pass("d/a.py::t");
  End(0, 0);
  EXPECT_EQ(Judge("only: ['d', 'd/a.py', 'd/a.py::t']").exit_status(), 0);
  const pb::Report report = Judge("only: ['d/a.py::t', 'd/a.py::u[0.3]']");
  ASSERT_EQ(report.exit_status(), 3);
  EXPECT_EQ(report.tests(1).id(), "d/a.py::u[0.3]");
  EXPECT_EQ(report.tests(1).outcome(), pb::Outcome::not_run);
}

TEST_F(Forgiveness, GpuErrorsAreWaivedByTheirSignatures) {
  for (const auto& [message, cause] :
       {std::pair("RuntimeError: CUDA error: an illegal memory access was encountered",
                  pb::Cause::gpu_fault),
        {"torch.OutOfMemoryError: CUDA out of memory.", pb::Cause::gpu_oom}}) {
    events_.clear();
    waivers_.clear();
    Launch();
    Begin();
    Add("gpu_memory {pid: 7}");
    Fail("'t'", message);
    End(1, 1);
    const pb::Report report = WaiveNext();
    ASSERT_EQ(report.findings_size(), 1);
    EXPECT_EQ(report.findings(0).cause(), cause);
    EXPECT_EQ(report.tests(0).outcome(), pb::Outcome::waived);
    EXPECT_EQ(report.exit_status(), 0);
  }
}

TEST_F(Forgiveness, TestsAfterAWaivedGpuFaultHaveYetToRun) {
  Launch();
  Add("gpu_memory {pid: 7}");
  for (const std::string test : {"t", "u"}) {
    Begin(test);
    Fail("'" + test + "'", "RuntimeError: CUDA error: an illegal memory access was encountered");
  }
  End(1, 1);
  EXPECT_EQ(WaiveNext().tests(1).outcome(), pb::Outcome::not_run);
  Launch();
  Pass("u");
  End(0, 0);
  EXPECT_EQ(Judge().exit_status(), 0);
}

TEST_F(Forgiveness, AMismatchIsWaivedWithTheFailureThatCameOfIt) {
  Launch("", 2);
  for (const int rank : {0, 1}) Begin("t", rank + 1);
  for (const int rank : {0, 1}) {
    Add(fmt::format("recording {{pid: 7 whereabouts {{tests: 't'}} memberships {{handle: 1 "
                    "communicator: 1 rank: {0} ranks: 2 source: 'recorder' steps {{digest: {1} "
                    "collective {{function: 'F{0}' position: 1 root: -1 time_ns: 6000000}}}}}}}}",
                    rank, rank + 1),
        rank + 1);
  }
  Fail("'t'");
  Add("time_limit_passed {pid: 7 limit_s: 20 whereabouts {tests: 't'}}", 2);
  Add("gang_ended {}", 0);
  const pb::Report report = WaiveNext();
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::collective_mismatch);
  EXPECT_EQ(report.exit_status(), 0);
}

}  // namespace
}  // namespace rankwatch
