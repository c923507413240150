#include "runner/report/terminal.h"

#include <fmt/format.h>

#include <map>
#include <vector>

#include "runner/report/attribution.h"
#include "runner/report/block.h"
#include "runner/report/finding_block.h"
#include "runner/report/printable.h"
#include "runner/report/test_block.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

std::string Line(Heading heading, std::string_view subject, std::string_view gist, Style style) {
  const std::string headline = Headline(gist);
  return fmt::format("{}  {}{}{}\n", Paint(fmt::format("{:<9}", heading.word), heading.tone, style),
                     PrintableLine(subject), headline.empty() ? "" : " - ", headline);
}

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
    block.Title({"INCOMPLETE", Tone::kBad},
                problem.entry().empty() ? "the run" : "entry " + problem.entry());
    block.Paragraph(problem.summary());
    block.Row("output", LastLines(problem.output(), kMostLines));
  }
  return block.text();
}

// Errors come first and warnings last, so that the bound cuts what matters least.
std::string RedLines(const pb::Report& report, Style style) {
  constexpr size_t kMostLines = 30;
  std::string text;
  size_t count = 0;
  const auto add = [&](Heading heading, std::string_view subject, std::string_view gist) {
    if (++count <= kMostLines) text += Line(heading, subject, gist, style);
  };
  const auto add_findings = [&](pb::Severity::Value severity) {
    for (const pb::Finding& finding : report.findings()) {
      if (finding.severity() != severity) continue;
      std::string subject = SubjectOf(finding);
      if (!finding.test().empty() && !finding.outer_tests().empty()) {
        subject += " inside " + finding.outer_tests(0);
      }
      add(HeadingOf(finding), subject, finding.summary());
    }
  };
  add_findings(pb::Severity::error);
  const Attribution attribution(report);
  for (const pb::TestResult& test : report.tests()) {
    if (test.running() || (IsRed(test) && attribution.ErrorsOf(test).empty())) {
      add(HeadingOf(test), test.id(), test.message());
    }
  }
  add_findings(pb::Severity::warning);
  if (count > kMostLines) text += fmt::format("… {} more in report.json\n", count - kMostLines);
  return text;
}

std::string CountsLine(const pb::Report& report, Style style) {
  std::map<pb::Outcome::Value, size_t> outcomes;
  for (const pb::TestResult& test : report.tests()) ++outcomes[test.outcome()];
  size_t warnings = 0;
  for (const auto& finding : report.findings()) {
    if (finding.severity() == pb::Severity::warning) ++warnings;
  }
  const size_t errors = report.findings_size() - warnings;

  std::vector<std::string> parts;
  const auto add = [&](pb::Outcome::Value outcome, std::string_view word, Tone tone) {
    if (!outcomes.contains(outcome)) return;
    parts.push_back(Paint(fmt::format("{} {}", outcomes.at(outcome), word), tone, style));
  };
  add(pb::Outcome::crashed, "crashed", Tone::kBad);
  add(pb::Outcome::timed_out, "timed out", Tone::kBad);
  add(pb::Outcome::failed, "failed", Tone::kBad);
  add(pb::Outcome::passed, "passed", Tone::kGood);
  add(pb::Outcome::skipped, "skipped", Tone::kWarning);
  add(pb::Outcome::not_run, "not run", Tone::kWarning);
  std::string line = fmt::format("{} in {}", parts.empty() ? "no tests" : Joined(parts, ", "),
                                 SecondsPhrase(report.duration_s()));
  if (errors > 0) line += "; " + Paint(Counted(errors, "finding"), Tone::kBad, style);
  if (warnings > 0) line += "; " + Paint(Counted(warnings, "warning"), Tone::kWarning, style);
  if (!report.complete()) line += "; " + Paint("the run is incomplete", Tone::kBad, style);
  return line + "\n";
}

}  // namespace

std::string TestLine(const pb::TestResult& test, Style style) {
  std::string subject = test.id();
  if (test.outcome() != pb::Outcome::not_run && test.outcome() != pb::Outcome::skipped) {
    subject += fmt::format(" ({})", SecondsPhrase(test.duration_s()));
  }
  return Line(HeadingOf(test), subject, test.message(), style);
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
  return text + RedLines(report, style) + CountsLine(report, style);
}

}  // namespace rankwatch
