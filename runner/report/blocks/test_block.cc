#include "runner/report/blocks/test_block.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "runner/report/model/test_outcome.h"
#include "runner/report/sections/nccl_sections.h"
#include "runner/report/sections/test_sections.h"
#include "runner/report/text/printable.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

// "on ranks 0-1, in setup". That one rank failed in the test's body goes without saying.
std::string FailedText(const pb::TestResult& test) {
  std::vector<std::string> parts;
  if (!test.failed_ranks().empty()) {
    parts.push_back("on " + RanksPhrase({test.failed_ranks().begin(), test.failed_ranks().end()}));
  }
  const std::string_view phase = PhasePhrase(test.phase());
  if (IsRed(test) && test.phase() != pb::Phase::call && !phase.empty()) parts.emplace_back(phase);
  return Joined(parts, ", ");
}

std::string AttemptLine(const pb::Attempt& attempt, int number) {
  const std::string message = Headline(attempt.message());
  return fmt::format("{} {} after {}{}{}",
                     number == 0 ? "the first try" : fmt::format("retry {}", number),
                     OutcomePhrase(attempt.outcome()), SecondsPhrase(attempt.duration_s()),
                     message.empty() ? "" : ": ", message);
}

std::string TriesText(const pb::TestResult& test) {
  std::string text;
  int number = FirstAttemptNumber(test);
  for (const pb::Attempt& attempt : test.attempts()) text += AttemptLine(attempt, number++) + "\n";
  if (test.outcome() == pb::Outcome::flaky) text += fmt::format("retry {} passed", number);
  return text;
}

void AddAttempts(Block& block, const pb::TestResult& test) {
  for (int number = FirstAttemptNumber(test); const pb::Attempt& attempt : test.attempts()) {
    const std::string line = AttemptLine(attempt, number++);
    const bool told = attempt.details() == test.details() && attempt.output() == test.output();
    if (told || (attempt.details().empty() && attempt.output().empty())) continue;
    block.Title({"TRY", Tone::kQuiet}, line);
    block.Row("details", attempt.details());
    block.Row("output", attempt.output());
  }
}

void AddWaiverRows(Block& block, const pb::TestResult& test) {
  if (!test.has_waiver()) return;
  block.Row(test.outcome() == pb::Outcome::waived ? "waived by" : "waiver",
            WaiverPhrase(test.waiver()) + "\n" + test.waiver().text());
  if (test.unwaived_outcome() != pb::Outcome::not_run) {
    block.Row("without it", OutcomePhrase(test.unwaived_outcome()));
  }
}

// pytest's message goes on with the lines that its traceback ends in.
std::string BriefMessage(const std::string& message, const std::string& shown_details) {
  constexpr size_t kMessageLines = 5;
  const std::string lines = FirstLines(message, kMessageLines);
  const auto is_shown = [&](auto line) {
    return shown_details.find(std::string_view(line.begin(), line.end())) != std::string::npos;
  };
  const bool repeats =
      std::ranges::all_of(std::views::split(lines, '\n') | std::views::drop(1), is_shown);
  return repeats ? lines.substr(0, lines.find('\n')) : lines;
}

}  // namespace

std::string ShortGistOf(const pb::TestResult& test) {
  constexpr size_t kLongest = 160;
  return test.outcome() == pb::Outcome::failed ? Headline(GistOf(test), kLongest) : GistOf(test);
}

void AddTest(Block& block, const pb::TestResult& test, Detail detail) {
  constexpr size_t kTryLines = 5;
  constexpr size_t kDetailLines = 30;
  constexpr size_t kOutputLines = 8;
  const bool full = detail == Detail::kFull;
  const bool has_details = !test.details().empty();
  // GoogleTest's details begin with the message, or are the message.
  const bool repeats = has_details && test.details().starts_with(test.message());
  // A traceback ends with its point; a list of failed expectations starts with it.
  const std::string brief_details = repeats && !test.message().empty()
                                        ? FirstLines(test.details(), kDetailLines)
                                        : LastLines(test.details(), kDetailLines);

  block.Title(HeadingOf(test), test.id());
  if (!repeats)
    block.Paragraph(full ? test.message() : BriefMessage(test.message(), brief_details));
  block.Row("failed", FailedText(test));
  block.Row("follows", test.follows());
  AddSection(block, EvidenceSectionOfTest(test), detail);
  AddSection(block, StacksSectionOfTest(test), detail);
  AddSection(block, LeftoversSectionOfTest(test), detail);
  block.Command("reproduce", test.reproduce());
  AddWaiverRows(block, test);
  block.Row("tries", full ? TriesText(test) : FirstLines(TriesText(test), kTryLines));
  AddSection(block, NcclSectionOfTest(test), detail);
  AddSection(block, LibrariesSectionOfTest(test, detail), detail);
  if (full) {
    block.Row("entry", test.entry());
    block.Row("file", test.file());
    if (WasStarted(test)) block.Row("took", SecondsPhrase(test.duration_s()));
    block.Row("details", test.details());
    block.Row("output", test.output());
    AddAttempts(block, test);
  } else {
    block.Row("details", brief_details);
    block.Row("output", LastLines(test.output(), kOutputLines));
  }
}

}  // namespace rankwatch
