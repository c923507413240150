#include "runner/report/explain.h"

#include <algorithm>

#include "runner/report/attribution.h"
#include "runner/report/block.h"
#include "runner/report/core_block.h"
#include "runner/report/finding_block.h"
#include "runner/report/terminal.h"
#include "runner/report/test_block.h"
#include "runner/report/test_lookup.h"

namespace rankwatch {

std::string ExplainRun(const pb::Report& report, Style style) {
  Block block(style);
  for (const pb::Finding& finding : report.findings()) {
    const bool has_test = !finding.test().empty() || !finding.outer_tests().empty();
    AddFinding(block, finding, has_test ? Detail::kBrief : Detail::kFull);
  }
  const Attribution attribution(report);
  for (const pb::TestResult& test : report.tests()) {
    const bool explained = !attribution.ErrorsOf(test).empty();
    if (test.outcome() == pb::Outcome::failed || (IsRed(test) && !explained)) {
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
  for (const pb::Finding& finding : report.findings()) {
    if (finding.test() == id || std::ranges::count(finding.outer_tests(), id) > 0) {
      AddFinding(block, finding, Detail::kFull);
    }
  }
  return block.text();
}

std::string CoreText(const pb::CoreSummary& core, Style style) {
  Block block(style);
  AddCore(block, core);
  return block.text();
}

}  // namespace rankwatch
