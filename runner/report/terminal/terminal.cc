#include "runner/report/terminal/terminal.h"

#include <fmt/format.h>

#include <vector>

#include "runner/report/blocks/counts.h"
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

}  // namespace

std::string TestLine(const pb::TestResult& test, Style style, bool with_gist) {
  std::string subject = test.id();
  if (WasStarted(test) && test.outcome() != pb::Outcome::skipped) {
    const bool retried = IsRed(test) && !test.attempts().empty();
    subject += fmt::format(" ({}{})", SecondsPhrase(test.duration_s()),
                           retried ? fmt::format(", {} tries", test.attempts_size() + 1) : "");
  }
  return HeadedLine(HeadingOf(test), subject, with_gist ? ShortGistOf(test) : "", style);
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

std::string SummaryText(const pb::Report& report, Style style, Attribution::Findings shown) {
  std::string text;
  for (const std::string& note : report.notes()) {
    text += fmt::format("{} {}\n", Paint("note:", Tone::kWarning, style), PrintableLine(note));
  }
  if (!report.problems().empty()) text += ProblemsText(report, style) + "\n";
  return text + WaivedLines(report, style) + RedLines(report, style, shown) +
         StressLines(report, style) + CountsPhrase(report, style) + "\n";
}

}  // namespace rankwatch
