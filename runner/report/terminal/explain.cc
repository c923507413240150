#include "runner/report/terminal/explain.h"

#include <algorithm>
#include <ranges>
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
  constexpr size_t kMostOutlines = 10;
  Block block(style);
  const Attribution attribution(report);
  std::vector<Recurrence> bugs = RecurrencesOf(report);
  std::ranges::stable_sort(bugs, {}, [](const Recurrence& bug) { return bug.First().severity(); });
  std::vector<const pb::Finding*> shown;
  for (const Recurrence& bug : bugs | std::views::take(kMostOutlines)) {
    AddOutline(block, bug, attribution.HeadingFor(bug.First()));
    shown.insert(shown.end(), bug.findings.begin(), bug.findings.end());
  }
  return block.text() + (block.text().empty() ? "" : "\n") + SummaryText(report, style, shown);
}

std::string ExplainTest(const pb::Report& report, std::string_view test, Style style) {
  const bool is_signature =
      !test.empty() && std::ranges::count(report.findings(), test, &pb::Finding::signature) > 0;
  const std::string id = is_signature ? std::string(test) : LookUpTest(report, test);
  Block block(style);

  std::vector<const pb::Finding*> findings;
  for (const pb::Finding& finding : report.findings()) {
    if (finding.signature() == id || finding.test() == id ||
        std::ranges::count(finding.outer_tests(), id) > 0 ||
        std::ranges::count(finding.followers(), id) > 0) {
      findings.push_back(&finding);
    }
  }
  const Attribution attribution(report);
  for (const Recurrence& recurrence : RecurrencesOf(findings)) {
    AddRecurrence(block, recurrence, attribution.HeadingFor(recurrence.First()), Detail::kFull);
  }
  for (const pb::TestResult& result : report.tests()) {
    if (result.id() != id) continue;
    pb::TestResult rest = result;
    if (std::ranges::count(findings, result.message(), &pb::Finding::summary) > 0)
      rest.clear_message();
    AddTest(block, rest, Detail::kFull);
  }
  return block.text();
}

std::string CoreText(const pb::CoreSummary& core, Style style) {
  Block block(style);
  AddCore(block, core);
  return block.text();
}

}  // namespace rankwatch
