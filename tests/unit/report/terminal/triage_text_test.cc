// How retries, waivers and rates read in the terminal and in JUnit.
#include <gmock/gmock.h>

#include <algorithm>

#include "runner/report/blocks/rates_table.h"
#include "runner/report/terminal/explain.h"
#include "runner/report/terminal/terminal.h"
#include "tests/unit/report/samples.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

pb::Report TriagedReport() {
  return Parse<pb::Report>(R"pb(
    complete: true
    labels { key: "gpu" value: "B200" }
    labels { key: "cuda" value: "13.0" }
    tests {
      id: "shaky"
      outcome: flaky
      duration_s: 1
      attempts { outcome: crashed duration_s: 2 message: "rank 0 died" }
      attempts { outcome: failed message: "assert 0" details: "a.py:1" output: "hello" }
    }
    tests {
      id: "hidden"
      outcome: waived
      waiver { file: "waives.txt" line: 3 reason: "bug 1" text: "hidden SKIP (bug 1)" }
    }
    tests {
      id: "known"
      outcome: waived
      unwaived_outcome: crashed
      duration_s: 2
      waiver { kind: signature file: "waives.txt" line: 4 }
    }
    findings {
      severity: warning
      cause: segfault
      test: "shaky"
      summary: "rank 0 died"
      signature: "aaaaaaaa"
      waive: "shaky SIGNATURE (aaaaaaaa)"
    }
    findings {
      severity: warning
      cause: abort
      test: "known"
      summary: "rank 0 aborted"
      waive: "known SIGNATURE (bbbbbbbb)"
      waiver { file: "waives.txt" line: 4 }
    }
  )pb");
}

TEST(TestLine, TellsTheFirstTryOrTheWaiver) {
  pb::Report report = TriagedReport();
  EXPECT_EQ(TestLine(report.tests(0), {}),
            "FLAKY      shaky (1 s) - passed on retry 2; at first it crashed: rank 0 died\n");
  EXPECT_EQ(TestLine(report.tests(1), {}), "WAIVED     hidden - waived by waives.txt:3 (bug 1)\n");
  EXPECT_EQ(TestLine(report.tests(2), {}),
            "WAIVED     known (2 s) - crashed, waived by waives.txt:4\n");
  report.mutable_tests(0)->set_outcome(pb::Outcome::failed);
  EXPECT_EQ(TestLine(report.tests(0), {}), "FAILED     shaky (1 s, 3 tries)\n");
  report.mutable_tests(1)->set_outcome(pb::Outcome::passed);
  EXPECT_THAT(TestLine(report.tests(1), {}), HasSubstr("although waived by waives.txt:3"));
}

TEST(ExplainRun, SaysWhyAFindingIsOnlyAWarning) {
  EXPECT_EQ(ExplainRun(TriagedReport(), {}), R"(FLAKY  rank 0 died
  test       shaky
  cause      segfault; signature aaaaaaaa

WAIVED  rank 0 aborted
  test       known
  cause      abort
  waived by  waives.txt:4

WAIVED     hidden - waived by waives.txt:3 (bug 1)
WAIVED     known - crashed, waived by waives.txt:4
FLAKY      shaky - passed on retry 2; at first it crashed: rank 0 died
1 flaky, 2 waived in 0 ms; 1 warning and 1 waived finding
)");
}

TEST(ExplainTest, TellsEveryTry) {
  EXPECT_THAT(ExplainTest(TriagedReport(), "shaky", {}), HasSubstr(R"(FLAKY  shaky
  tries      the first try crashed after 2 s: rank 0 died
             retry 1 failed after 0 ms: assert 0
             retry 2 passed
  took       1 s

TRY  retry 1 failed after 0 ms: assert 0
  details    a.py:1
  output     hello
)"));
}

TEST(SummaryText, CountsTheTestsOfAWideWaiver) {
  pb::Report report = TriagedReport();
  report.mutable_tests(1)->mutable_waiver()->set_name("sampler.py");
  for (int count = 1; count < 1147; ++count) *report.add_tests() = report.tests(1);
  EXPECT_THAT(SummaryText(report, {}),
              StartsWith("WAIVED     sampler.py (1147 tests) - waived by waives.txt:3 (bug 1)\n"
                         "WAIVED     known - "));
}

TEST(ExplainRun, TellsARecurringSignatureOnce) {
  pb::Report report;
  for (int count = 0; count < 50; ++count) {
    pb::Finding& finding = *report.add_findings() = OomFinding();
    finding.set_test("t" + std::to_string(count % 10));
  }
  *report.add_findings() = Parse<pb::Finding>("test: 't0' signature: 'other' summary: 'rare'");
  const std::string text = ExplainRun(report, {});
  EXPECT_THAT(text, HasSubstr("  seen       50 times in 10 tests\n"));
  EXPECT_THAT(text, HasSubstr("CRASHED  rare\n  test       t0\n"));
  EXPECT_THAT(SummaryText(report, {}), HasSubstr("test_unit (50 times in 10 tests) - rank 2"));
  EXPECT_LT(std::ranges::count(text, '\n'), 30);
}

TEST(SummaryText, HasATableForStress) {
  const auto report = Parse<pb::Report>(R"pb(
    complete: true
    tests { id: "t" entry: "comm" outcome: crashed }
    findings { test: "t" entry: "comm" signature: "9f2c41d0" round: 3 }
    stress {
      entry: "comm"
      rounds: 200
      red { failures: 11 rate: 0.055 low: 0.0278 high: 0.0963 }
      kinds {
        signature: "9f2c41d0"
        test: "t"
        summary: "rank 0 died"
        failures: 11
        rate: 0.055
        low: 0.0278
        high: 0.0963
        rounds: [ 3, 9 ]
      }
      kinds { test: "u" failures: 1 rate: 0.005 low: 0.00013 high: 0.0275 waived: true }
    }
    stress {
      entry: "calm"
      rounds: 200
      red { high: 0.0183 }
    }
  )pb");
  EXPECT_EQ(SummaryText(report, {}),
            R"(STRESS     calm - 0 of 200 rounds red: the rate is below 1.8%, with 95% confidence
STRESS     comm - 11 of 200 rounds red: 5.5% (95% interval 2.8% to 9.6%)
  signature  rounds     rate  95% interval       test
  9f2c41d0       11     5.5%  2.8% to 9.6%       t
             rounds 3, 9, …: rank 0 died
  none            1    0.50%  0.013% to 2.8%     u (waived)
1 crashed in 0 ms; 1 finding
)");
  EXPECT_THAT(JunitQuery(report, "//testsuite[@name='comm']/system-out"), HasSubstr("5.5%"));
}

TEST(RatesTable, NeverRoundsToNoneOrAll) {
  const auto rates = Parse<pb::FailureRates>(
      "rounds: 1000000 red { failures: 1 rate: 0.0000011 low: 0 high: 0.99995 }");
  EXPECT_THAT(RatesTable(rates, {}), HasSubstr("0.00011% (95% interval 0% to 99.995%)"));
}

TEST(JunitXml, FlakyAndWaivedTestsAreNotRed) {
  const pb::Report report = TriagedReport();
  EXPECT_EQ(JunitQuery(report, "count(//error | //failure)"), "0");
  EXPECT_EQ(JunitQuery(report, "//flakyFailure[1]/@type"), "segfault");
  EXPECT_THAT(JunitQuery(report, "//flakyFailure[1]/stackTrace"),
              StartsWith("FLAKY  rank 0 died\n"));
  EXPECT_EQ(JunitQuery(report, "//flakyFailure[2]/@type"), "failed");
  EXPECT_EQ(JunitQuery(report, "//flakyFailure[2]/stackTrace"), "a.py:1");
  EXPECT_EQ(JunitQuery(report, "//flakyFailure[2]/system-out"), "hello");
  EXPECT_EQ(JunitQuery(report, "count(//testcase[@name='shaky']/*)"), "2");
  EXPECT_EQ(JunitQuery(report, "//skipped[@type='waived']/@message"),
            "waived by waives.txt:3 (bug 1)");
  EXPECT_THAT(JunitQuery(report, "//testcase[@name='known']/system-err"), HasSubstr("aborted"));
  EXPECT_EQ(JunitQuery(report, "//testsuite/*[1]/property[@name='gpu']/@value"), "B200");
}

TEST(JunitXml, EachRetryOfARedTestHasItsOwnFinding) {
  const auto report = Parse<pb::Report>(R"pb(
    complete: true
    tests {
      id: "t"
      outcome: crashed
      attempts { outcome: failed message: "assert 0" }
      attempts { outcome: timed_out }
    }
    findings { test: "t" cause: segfault summary: "first" }
    findings { test: "t" cause: hang summary: "third" attempt: 2 }
  )pb");
  EXPECT_EQ(JunitQuery(report, "/testsuites/@errors"), "1");
  EXPECT_THAT(JunitQuery(report, "//error"), Not(HasSubstr("third")));
  EXPECT_EQ(JunitQuery(report, "//rerunFailure[1]/@message"), "assert 0");
  EXPECT_EQ(JunitQuery(report, "//rerunFailure[2]/@type"), "hang");
  EXPECT_THAT(JunitQuery(report, "//rerunFailure[2]/stackTrace"), HasSubstr("on retry 2"));
}

}  // namespace
}  // namespace rankwatch
