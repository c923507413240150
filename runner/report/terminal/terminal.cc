#include "runner/report/terminal/terminal.h"

#include <fmt/format.h>

#include <map>
#include <vector>

#include "runner/report/blocks/finding_block.h"
#include "runner/report/blocks/test_block.h"
#include "runner/report/model/test_outcome.h"
#include "runner/report/terminal/summary_lines.h"
#include "runner/report/text/block.h"
#include "runner/report/text/printable.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

std::string ProblemsText(const pb::Report& report, Style style) {
  constexpr size_t kMostProblems = 10;
  constexpr size_t kMostLines = 15;
  Block block(style);
  for (size_t count = 0; const pb::Problem& problem : report.problems()) {
    if (++count > kMostProblems) {
      block.Title({"INCOMPLETE", Tone::kBad},
                  Counted(report.problems_size() - kMostProblems, "more problem"));
      break;
    }
    block.Title({"INCOMPLETE", Tone::kBad}, EntryPhrase(problem.entry()));
    block.Paragraph(problem.summary());
    block.Row("output", LastLines(problem.output(), kMostLines));
  }
  return block.text();
}

std::string CountsLine(const pb::Report& report, Style style) {
  std::map<pb::Outcome::Value, size_t> outcomes;
  for (const pb::TestResult& test : report.tests()) ++outcomes[test.outcome()];
  size_t warnings = 0;
  size_t waived = 0;
  for (const auto& finding : report.findings()) {
    if (finding.severity() == pb::Severity::warning) ++(finding.has_waiver() ? waived : warnings);
  }
  const size_t errors = report.findings_size() - warnings - waived;

  std::vector<std::string> parts;
  const auto add = [&](pb::Outcome::Value outcome, std::string_view word, Tone tone) {
    if (!outcomes.contains(outcome)) return;
    parts.push_back(Paint(fmt::format("{} {}", outcomes.at(outcome), word), tone, style));
  };
  add(pb::Outcome::crashed, "crashed", Tone::kBad);
  add(pb::Outcome::timed_out, "timed out", Tone::kBad);
  add(pb::Outcome::failed, "failed", Tone::kBad);
  add(pb::Outcome::flaky, "flaky", Tone::kWarning);
  add(pb::Outcome::passed, "passed", Tone::kGood);
  add(pb::Outcome::skipped, "skipped", Tone::kWarning);
  add(pb::Outcome::waived, "waived", Tone::kWarning);
  add(pb::Outcome::not_run, "not run", Tone::kWarning);
  std::string line = fmt::format("{} in {}", parts.empty() ? "no tests" : Joined(parts, ", "),
                                 SecondsPhrase(report.duration_s()));
  std::vector<std::string> findings;
  if (errors > 0) findings.push_back(Paint(Counted(errors, "finding"), Tone::kBad, style));
  if (warnings > 0) findings.push_back(Paint(Counted(warnings, "warning"), Tone::kWarning, style));
  if (waived > 0)
    findings.push_back(Paint(Counted(waived, "waived finding"), Tone::kWarning, style));
  for (size_t index = 0; index < findings.size(); ++index) {
    const char* const between = index + 1 == findings.size() ? " and " : ", ";
    line += (index == 0 ? "; " : between) + findings[index];
  }
  if (!report.complete()) line += "; " + Paint("the run is incomplete", Tone::kBad, style);
  return line + "\n";
}

}  // namespace

std::string TestLine(const pb::TestResult& test, Style style) {
  std::string subject = test.id();
  if (WasStarted(test) && test.outcome() != pb::Outcome::skipped) {
    const bool retried = IsRed(test) && !test.attempts().empty();
    subject += fmt::format(" ({}{})", SecondsPhrase(test.duration_s()),
                           retried ? fmt::format(", {} tries", test.attempts_size() + 1) : "");
  }
  return HeadedLine(HeadingOf(test), subject, ShortGistOf(test), style);
}

std::string FindingText(const pb::Finding& finding, Style style) {
  Block block(style);
  AddFinding(block, finding, Detail::kBrief);
  return block.text();
}

std::string FailureText(const pb::TestResult& test, Style style) {
  Block block(style);
  AddTest(block, test, Detail::kBrief);
  return block.text();
}

std::string SummaryText(const pb::Report& report, Style style) {
  std::string text;
  for (const std::string& note : report.notes()) {
    text += fmt::format("{} {}\n", Paint("note:", Tone::kWarning, style), PrintableLine(note));
  }
  if (!report.problems().empty()) text += ProblemsText(report, style) + "\n";
  return text + WaivedLines(report, style) + RedLines(report, style) + StressLines(report, style) +
         CountsLine(report, style);
}

}  // namespace rankwatch
