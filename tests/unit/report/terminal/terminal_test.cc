#include "runner/report/terminal/terminal.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/unit/report/samples.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST(TestLine, IsOneLine) {
  const pb::Report report = MixedReport();
  EXPECT_EQ(TestLine(report.tests(0), {}), "PASSED     test_a.py::test_ok (0.3 s)\n");
  EXPECT_EQ(TestLine(report.tests(3), {}), "SKIPPED    Ring.Big - needs 2 GPUs\n");
  EXPECT_EQ(TestLine(Parse<pb::TestResult>(R"(id: "a\nb" message: "c\nd")"), {}),
            "NOT RUN    a b - c\n");
  EXPECT_THAT(TestLine(report.tests(0), {.color = true}), StartsWith("\x1b[32mPASSED"));
}

TEST(FindingText, OfADeath) {
  EXPECT_EQ(FindingText(OomFinding(), {}),
            R"(CRASHED  rank 2 on dgx-3 was killed by the kernel's OOM killer
  test       test_beam.py::test_e2e[tp4]
  process    pid 4242 (python -m worker)
  inside     test_outer.py::test_unit
  cause      host_oom (SIGKILL), in the test's body
  evidence   oom_kill rose from 0 to 1; resident 95.8 GiB of a 96 GiB limit
  kv cache   166.02 GiB allocated 0.4 s earlier (5073376 tokens)
  where      allocate (pool.py:88) ← start_engine (engine.py:31)
  then       ranks 0-1,3 aborted
  output     loading
             allocating
  reproduce  rankwatch run -- pytest test_outer.py::test_unit
)");
}

TEST(FindingText, HasItsAnswerIn120Columns) {
  pb::Finding finding = OomFinding();
  *finding.mutable_summary() += std::string(100, '!');
  const std::string text = FindingText(finding, {});
  EXPECT_EQ(text.find("…\n"), 119);
  EXPECT_THAT(text, HasSubstr(std::string(100, '!')));
}

TEST(FindingText, OfAHang) {
  const auto finding = Parse<pb::Finding>(R"pb(
    cause: hang
    entry: "comm"
    phase: after_session
    summary: "rank 3 did not finish in 90 s"
    stacks { summary: "ranks 0-2 in MPI_Barrier" }
    stacks { summary: "rank 3 in write" waits_on: "a full pipe" blamed: true }
    where { function: "ns::Log::Put(int, void (*)(int)) const" file: "/src/log.cc" line: 7 }
    where { function: "run" module: "libx.so" }
    consequences { pid: 12 command: "/bin/cat" action: "exited" }
    consequences { pid: 13 action: "was ended" }
    consequences { pid: 14 action: "was ended" }
    core { warnings: "two copies of NCCL are loaded" }
  )pb");
  EXPECT_EQ(FindingText(finding, {}), R"(TIMED OUT  rank 3 did not finish in 90 s
  in         entry comm
  cause      hang, after the last test
  where      ns::Log::Put (log.cc:7) ← run (libx.so)
  stacks     rank 3 in write, waiting on a full pipe (blamed)
             ranks 0-2 in MPI_Barrier
  then       pid 12 (cat) exited
             2 processes were ended
  warning    two copies of NCCL are loaded
)");
}

TEST(FindingText, NamesTheSenderAndKeepsACommandFitToPaste) {
  const auto finding = Parse<pb::Finding>(R"pb(
    cause: killed
    severity: warning
    test: "t"
    sender { pid: 7 command: "watchdog" }
    sender_where { function: "reap" file: "dog.py" line: 2 }
    reproduce: "python -c 'a\nb'"
  )pb");
  EXPECT_EQ(FindingText(finding, {}), R"(WARNING
  test       t
  cause      killed
  sent by    pid 7 (watchdog)
             reap (dog.py:2)
  reproduce  python -c 'a
b'
)");
}

TEST(FindingText, IsBoundedAndHasNoControlSequence) {
  const std::string loud = "\x1b[2J\x1b]0;x\a\x1b";
  pb::Finding finding = OomFinding();
  finding.set_test(loud);
  finding.set_summary(loud);
  finding.set_reproduce(loud);
  finding.mutable_where(0)->set_function(loud);
  for (int count = 0; count < 1000; ++count) {
    finding.add_evidence(loud);
    finding.add_stacks()->set_summary(loud);
    finding.add_consequences()->set_action(loud + std::to_string(count));
    *finding.mutable_last_output() += loud + std::string(1000, 'x') + "\n";
  }
  const std::string text = FindingText(finding, {});
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  EXPECT_LT(std::ranges::count(text, '\n'), 50);
  EXPECT_LT(text.size(), 6000);
}

TEST(FailureText, TellsWhereItFailed) {
  pb::TestResult test = MixedReport().tests(2);
  test.set_phase(pb::Phase::setup);
  test.add_failed_ranks(1);
  EXPECT_EQ(FailureText(test, {}), R"(FAILED  Ring.Wraps
  assert 1 == 2
  failed     on rank 1, in setup
  details    ring.cc:9: Failure
  output     filling
)");
}

TEST(FailureText, TellsOnceWhatTheDetailsRepeat) {
  const auto test = Parse<pb::TestResult>(R"pb(
    id: "t"
    outcome: failed
    message: "assert 1\n + where a"
    details: "E assert 1\nE  + where a"
  )pb");
  EXPECT_THAT(FailureText(test, {}), StartsWith("FAILED  t\n  assert 1\n  details "));
}

TEST(TestLine, CutsTheMessageOfAFailure) {
  pb::TestResult test = MixedReport().tests(2);
  test.set_message(std::string(1000, 'a'));
  EXPECT_THAT(TestLine(test, {}), testing::EndsWith(" - " + std::string(160, 'a') + "…\n"));
}

TEST(SummaryText, OfACompleteRun) {
  pb::Report report = MixedReport();
  report.mutable_findings(0)->set_summary("rank 2 was killed");
  EXPECT_EQ(
      SummaryText(report, {}),
      R"(CRASHED    test_beam.py::test_e2e[tp4] inside test_outer.py::test_unit - rank 2 was killed
FAILED     Ring.Wraps - assert 1 == 2
1 crashed, 1 failed, 1 passed, 1 skipped in 12 s; 1 finding
)");
}

TEST(SummaryText, CountsWarningsApartFromFindings) {
  pb::Report report = MixedReport();
  report.add_findings()->set_severity(pb::Severity::warning);
  *report.add_findings() = Parse<pb::Finding>("severity: warning waiver { line: 1 }");
  EXPECT_THAT(SummaryText(report, {}), HasSubstr("; 1 finding, 1 warning and 1 waived finding\n"));
}

TEST(SummaryText, OfAnIncompleteRun) {
  const auto report = Parse<pb::Report>(R"pb(
    notes: "ptrace was refused."
    problems { entry: "llm" summary: "pytest exited with 4." output: "no such option\n" }
    tests { id: "t" running: true }
  )pb");
  EXPECT_EQ(SummaryText(report, {}), R"(note: ptrace was refused.
INCOMPLETE  entry llm
  pytest exited with 4.
  output     no such option

RUNNING    t
1 not run in 0 ms; the run is incomplete
)");
}

TEST(SummaryText, KeepsFindingsWhenItCuts) {
  pb::Report report = MixedReport();
  for (int count = 0; count < 100; ++count) report.add_tests()->set_outcome(pb::Outcome::failed);
  EXPECT_THAT(SummaryText(report, {}), StartsWith("CRASHED"));
  EXPECT_THAT(SummaryText(report, {}), HasSubstr("… 72 more in report.json\n"));
}

}  // namespace
}  // namespace rankwatch
