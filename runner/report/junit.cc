#include "runner/report/junit.h"

#include <fmt/format.h>

#include <map>
#include <vector>

#include "runner/report/attribution.h"
#include "runner/report/block.h"
#include "runner/report/finding_block.h"
#include "runner/report/junit_document.h"
#include "runner/report/stack_text.h"

namespace rankwatch {
namespace {

using Result = JunitCase::Result;

// A CI page is often all that its reader has, so the blamed thread's stacks come along.
std::string FindingsText(Attribution::Findings findings) {
  Block block(Style{});
  for (const pb::Finding* finding : findings) {
    AddFinding(block, *finding, Detail::kBrief);
    block.Paragraph(StacksText(finding->native_stack(), finding->python_stack()));
  }
  return block.text();
}

Result ResultOf(const pb::TestResult& test) {
  if (test.outcome() == pb::Outcome::passed) return Result::kPassed;
  if (!IsRed(test)) return Result::kSkipped;
  const bool outside_body = test.phase() == pb::Phase::setup ||
                            test.phase() == pb::Phase::teardown ||
                            test.phase() == pb::Phase::collection;
  return test.outcome() == pb::Outcome::failed && !outside_body ? Result::kFailure : Result::kError;
}

JunitCase CaseOf(const pb::TestResult& test, const Attribution& attribution) {
  const bool named = !test.name().empty();
  JunitCase test_case{.classname = named ? test.classname() : test.entry(),
                      .name = named ? test.name() : test.id(),
                      .file = test.file(),
                      .line = test.line(),
                      .time_s = test.duration_s(),
                      .result = ResultOf(test),
                      .message = test.message(),
                      .text = test.details(),
                      .system_out = test.output(),
                      .system_err = FindingsText(attribution.WarningsOf(test))};
  const Attribution::Findings errors = attribution.ErrorsOf(test);
  if (!errors.empty()) {
    test_case.type = pb::Cause::Value_Name(errors.front()->cause());
    if (test.outcome() != pb::Outcome::failed || test.message().empty()) {
      test_case.message = errors.front()->summary();
    }
    test_case.text = FindingsText(errors) + (test.details().empty() ? "" : "\n" + test.details());
  } else if (test.outcome() == pb::Outcome::not_run) {
    test_case.type = "not_run";
    if (test.message().empty()) {
      test_case.message = test.running() ? "was running when this report was made" : "was not run";
    }
  } else if (IsRed(test) && test.outcome() != pb::Outcome::failed) {
    test_case.type = pb::Outcome::Value_Name(test.outcome());
  }
  return test_case;
}

// The ids of the tests that are running, by entry. The empty name has all of them.
using RunningTests = std::map<std::string, std::vector<std::string>>;

JunitCase CaseOf(const pb::Problem& problem, const std::vector<std::string>& running) {
  Block block(Style{});
  block.Paragraph(problem.summary());
  block.Row("running", Joined(running, "\n"));
  block.Row("output", problem.output());
  return {.name = "incomplete",
          .type = "incomplete",
          .message = problem.summary(),
          .text = block.text()};
}

JunitCase CaseOf(const pb::Finding& finding) {
  const std::string cause = pb::Cause::Value_Name(finding.cause());
  return {.name = finding.test().empty() ? cause : fmt::format("{} in {}", cause, finding.test()),
          .type = cause,
          .message = finding.summary(),
          .text = FindingsText(std::vector{&finding})};
}

}  // namespace

std::string JunitXml(const pb::Report& report) {
  const std::string run_name = report.name().empty() ? "rankwatch" : report.name();
  const auto suite_of = [&](const std::string& entry) { return entry.empty() ? run_name : entry; };
  JunitDocument document(run_name, report.started(), report.duration_s());

  const Attribution attribution(report);
  RunningTests running;
  for (const pb::TestResult& test : report.tests()) {
    document.AddCase(suite_of(test.entry()), CaseOf(test, attribution));
    if (!test.running()) continue;
    running[""].push_back(test.id());
    if (!test.entry().empty()) running[test.entry()].push_back(test.id());
  }

  // CI servers merge cases that have the same names, so repeats are numbered.
  std::map<std::pair<std::string, std::string>, int> repeats;
  const auto add_error = [&](const std::string& entry, JunitCase test_case) {
    test_case.result = Result::kError;
    test_case.classname = "rankwatch." + suite_of(entry);
    const int count = ++repeats[{test_case.classname, test_case.name}];
    if (count > 1) test_case.name += fmt::format(" ({})", count);
    document.AddCase(suite_of(entry), test_case);
  };
  for (const pb::Finding* finding : attribution.loose()) {
    if (finding->severity() == pb::Severity::warning) {
      document.AddSystemErr(suite_of(finding->entry()), FindingsText({&finding, 1}));
    } else {
      add_error(finding->entry(), CaseOf(*finding));
    }
  }
  for (const pb::Problem& problem : report.problems()) {
    add_error(problem.entry(), CaseOf(problem, running[problem.entry()]));
  }
  if (!report.complete() && report.problems().empty()) {
    pb::Problem problem;
    problem.set_summary("The run is incomplete.");
    add_error("", CaseOf(problem, running[""]));
  }
  return std::move(document).Finish();
}

}  // namespace rankwatch
