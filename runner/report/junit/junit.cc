#include "runner/report/junit/junit.h"

#include <fmt/format.h>

#include <map>
#include <vector>

#include "runner/report/blocks/rates_table.h"
#include "runner/report/junit/junit_case.h"
#include "runner/report/junit/junit_document.h"
#include "runner/report/model/attribution.h"
#include "runner/report/model/recurrence.h"
#include "runner/report/text/block.h"

namespace rankwatch {
namespace {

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

JunitCase CaseOf(const Recurrence& recurrence, const Attribution& attribution) {
  const pb::Finding& finding = recurrence.First();
  const std::string cause = pb::Cause::Value_Name(finding.cause());
  return {.name = finding.test().empty() ? cause : fmt::format("{} in {}", cause, finding.test()),
          .type = cause,
          .message = finding.summary(),
          .text = JunitText(recurrence.findings, attribution)};
}

}  // namespace

void WriteJunitXml(const pb::Report& report, const std::function<void(std::string_view)>& write) {
  const std::string run_name = report.name().empty() ? "rankwatch" : report.name();
  const auto suite_of = [&](const std::string& entry) { return entry.empty() ? run_name : entry; };
  JunitDocument document(run_name, report.started(), report.duration_s(),
                         {report.labels().begin(), report.labels().end()});

  const Attribution attribution(report);
  RunningTests running;
  for (const pb::TestResult& test : report.tests()) {
    document.AddCase(suite_of(test.entry()), JunitCaseOf(test, attribution));
    if (!test.running()) continue;
    running[""].push_back(test.id());
    if (!test.entry().empty()) running[test.entry()].push_back(test.id());
  }

  // CI servers merge cases that have the same names, so repeats are numbered.
  std::map<std::pair<std::string, std::string>, int> repeats;
  const auto add_error = [&](const std::string& entry, JunitCase test_case) {
    test_case.result = JunitCase::Result::kError;
    test_case.classname = "rankwatch." + suite_of(entry);
    const int count = ++repeats[{test_case.classname, test_case.name}];
    if (count > 1) test_case.name += fmt::format(" ({})", count);
    document.AddCase(suite_of(entry), test_case);
  };
  std::map<std::string, std::vector<const pb::Finding*>> loose;
  for (const pb::Finding* finding : attribution.loose()) loose[finding->entry()].push_back(finding);
  for (const auto& [entry, findings] : loose) {
    for (const Recurrence& recurrence : RecurrencesOf(findings)) {
      if (recurrence.First().severity() == pb::Severity::warning) {
        document.AddSystemErr(suite_of(entry), JunitText(recurrence.findings, attribution));
      } else {
        add_error(entry, CaseOf(recurrence, attribution));
      }
    }
  }
  for (const pb::FailureRates& rates : report.stress()) {
    document.AddSystemOut(suite_of(rates.entry()), RatesTable(rates, {}));
  }
  for (const pb::Problem& problem : report.problems()) {
    add_error(problem.entry(), CaseOf(problem, running[problem.entry()]));
  }
  if (!report.complete() && report.problems().empty()) {
    pb::Problem problem;
    problem.set_summary("The run is incomplete.");
    add_error("", CaseOf(problem, running[""]));
  }
  std::move(document).Finish(write);
}

}  // namespace rankwatch
