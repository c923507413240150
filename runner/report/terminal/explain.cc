#include "runner/report/terminal/explain.h"

#include <algorithm>
#include <vector>

#include "runner/report/blocks/core_block.h"
#include "runner/report/blocks/finding_block.h"
#include "runner/report/blocks/test_block.h"
#include "runner/report/model/attribution.h"
#include "runner/report/model/recurrence.h"
#include "runner/report/model/test_lookup.h"
#include "runner/report/model/test_outcome.h"
#include "runner/report/terminal/terminal.h"
#include "runner/report/text/block.h"

namespace rankwatch {

std::string ExplainRun(const pb::Report& report, Style style) {
  Block block(style);
  const Attribution attribution(report);
  for (const Recurrence& recurrence : RecurrencesOf(report)) {
    const pb::Finding& finding = recurrence.First();
    const bool has_test = !finding.test().empty() || !finding.outer_tests().empty();
    AddRecurrence(block, recurrence, attribution.HeadingFor(finding),
                  has_test ? Detail::kBrief : Detail::kFull);
  }
  for (const pb::TestResult& test : report.tests()) {
    if (attribution.FollowedBy(test)) continue;
    const bool explained = !attribution.ErrorsOf(test).empty();
    if (test.outcome() == pb::Outcome::failed || (IsRed(test) && !explained) ||
        !test.stacks().empty()) {
      AddTest(block, test, Detail::kBrief);
    }
  }
  return block.text() + (block.text().empty() ? "" : "\n") + SummaryText(report, style);
}

std::string ExplainTest(const pb::Report& report, std::string_view test, Style style) {
  const std::string id = LookUpTest(report, test);
  Block block(style);
  for (const pb::TestResult& result : report.tests()) {
    if (result.id() == id) AddTest(block, result, Detail::kFull);
  }
  std::vector<const pb::Finding*> findings;
  for (const pb::Finding& finding : report.findings()) {
    if (finding.test() == id || std::ranges::count(finding.outer_tests(), id) > 0 ||
        std::ranges::count(finding.followers(), id) > 0) {
      findings.push_back(&finding);
    }
  }
  const Attribution attribution(report);
  for (const Recurrence& recurrence : RecurrencesOf(findings)) {
    AddRecurrence(block, recurrence, attribution.HeadingFor(recurrence.First()), Detail::kFull);
  }
  return block.text();
}

std::string CoreText(const pb::CoreSummary& core, Style style) {
  Block block(style);
  AddCore(block, core);
  return block.text();
}

}  // namespace rankwatch
