#include "runner/report/junit/junit.h"

#include <gmock/gmock.h>

#include "tests/unit/report/samples.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;

TEST(JunitXml, OfAMixedRun) {
  pb::Report report = MixedReport();
  report.clear_started();
  *report.mutable_findings(0) = Parse<pb::Finding>(R"pb(
    cause: segfault
    summary: "rank 0 died"
    entry: "llm"
    test: "inner"
    outer_tests: [ "test_outer.py::test_unit", "middle" ]
    native_stack { function: "f" }
  )pb");
  EXPECT_EQ(JunitXml(report), R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nightly" time="12.000" tests="4" failures="1" errors="1">
  <testsuite name="llm" tests="2" failures="0" errors="1" skipped="0" time="4.350">
    <testcase classname="test_a" name="test_ok" time="0.250" />
    <testcase classname="llm" name="test_outer.py::test_unit" time="4.100">
      <error type="segfault" message="rank 0 died">CRASHED  rank 0 died
  test       inner
  inside     middle
             test_outer.py::test_unit
  cause      segfault
  native stack
    #0   f
</error>
    </testcase>
  </testsuite>
  <testsuite name="cpp" tests="2" failures="1" errors="0" skipped="1" time="0.000">
    <testcase classname="Ring" name="Wraps" time="0.000">
      <failure message="assert 1 == 2">ring.cc:9: Failure</failure>
      <system-out>filling</system-out>
    </testcase>
    <testcase classname="cpp" name="Ring.Big" time="0.000">
      <skipped message="needs 2 GPUs" />
    </testcase>
  </testsuite>
</testsuites>
)");
}

TEST(JunitXml, AFailureOutsideTheBodyIsAnError) {
  for (const auto phase : {pb::Phase::collection, pb::Phase::setup, pb::Phase::teardown}) {
    pb::Report report = MixedReport();
    report.mutable_tests(2)->set_phase(phase);
    EXPECT_EQ(JunitQuery(report, "//testcase[@name='Wraps']/error/@message"), "assert 1 == 2");
  }
}

TEST(JunitXml, AFailedTestKeepsItsDetailsBesideItsFinding) {
  pb::Report report = MixedReport();
  *report.add_findings() = Parse<pb::Finding>("cause: rank_failed entry: 'cpp' test: 'Ring.Wraps'");
  EXPECT_EQ(JunitQuery(report, "//failure/@type"), "rank_failed");
  EXPECT_THAT(JunitQuery(report, "//failure"), HasSubstr("ring.cc:9"));
  EXPECT_EQ(JunitQuery(report, "count(//testcase)"), "4");
}

TEST(JunitXml, WarningsTurnNothingRed) {
  const auto report = Parse<pb::Report>(R"pb(
    complete: true
    tests { id: "t" entry: "e" outcome: passed }
    findings { severity: warning entry: "e" test: "t" summary: "a child crashed" }
    findings { severity: warning entry: "e" summary: "a process leaked" }
  )pb");
  EXPECT_EQ(JunitQuery(report, "count(//error | //failure)"), "0");
  EXPECT_THAT(JunitQuery(report, "//testcase/system-err"), HasSubstr("a child crashed"));
  EXPECT_THAT(JunitQuery(report, "//testsuite/system-err"), HasSubstr("a process leaked"));
}

TEST(JunitXml, AnErrorUnderNoRedTestGetsItsOwnCase) {
  const auto report = Parse<pb::Report>(R"pb(
    complete: true
    tests { id: "t" entry: "e" outcome: passed }
    tests { id: "t" entry: "other" outcome: crashed }
    findings { cause: abort entry: "e" test: "t" }
    findings { cause: segfault entry: "e" }
    findings { cause: segfault entry: "e" }
  )pb");
  EXPECT_EQ(JunitQuery(report, "//testsuite[@name='e']/@errors"), "3");
  EXPECT_EQ(JunitQuery(report, "//testcase[2]/@name"), "abort in t");
  EXPECT_EQ(JunitQuery(report, "//testcase[4]/@name"), "segfault (2)");
}

TEST(JunitXml, AnIncompleteRunIsRedAndNamesWhatWasRunning) {
  auto report = Parse<pb::Report>("tests { id: 'slow' entry: 'e' running: true }");
  EXPECT_EQ(JunitQuery(report, "/testsuites/@errors"), "1");
  report.add_problems()->set_summary("The run has not ended.");
  EXPECT_EQ(JunitQuery(report, "/testsuites/@errors"), "1");
  EXPECT_EQ(JunitQuery(report, "//error"), "  The run has not ended.\n  running    slow\n");
  EXPECT_EQ(JunitQuery(report, "//testcase[@name='slow']/skipped/@type"), "not_run");
}

TEST(JunitXml, HoldsAnyText) {
  const std::string text = std::string("\0", 1) + "\x1b[31m<a b=\"&\">]]>\x01\uFFFE\xff";
  pb::Report report;
  pb::TestResult& test = *report.add_tests();
  test.set_outcome(pb::Outcome::failed);
  for (std::string* field : {test.mutable_entry(), test.mutable_name(), test.mutable_message(),
                             test.mutable_details(), test.mutable_output()}) {
    *field = text;
  }
  for (const char* xpath : {"//testsuite/@name", "//testcase/@name", "//failure/@message",
                            "//failure", "//system-out"}) {
    EXPECT_EQ(JunitQuery(report, xpath), "\uFFFD<a b=\"&\">]]>\uFFFD\uFFFD\uFFFD") << xpath;
  }
}

}  // namespace
}  // namespace rankwatch
