#include "runner/report/test_block.h"

#include <fmt/format.h>

#include <vector>

#include "runner/report/printable.h"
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

}  // namespace

void AddTest(Block& block, const pb::TestResult& test, Detail detail) {
  constexpr size_t kMessageLines = 5;
  constexpr size_t kDetailLines = 30;
  constexpr size_t kOutputLines = 8;
  const bool full = detail == Detail::kFull;
  const bool has_details = !test.details().empty();
  // GoogleTest's details begin with the message, or are the message.
  const bool repeats = has_details && test.details().starts_with(test.message());

  block.Title(HeadingOf(test), test.id());
  if (!repeats) block.Paragraph(full ? test.message() : FirstLines(test.message(), kMessageLines));
  block.Row("failed", FailedText(test));
  if (full) {
    block.Row("entry", test.entry());
    block.Row("file", test.file());
    if (test.outcome() != pb::Outcome::not_run) block.Row("took", SecondsPhrase(test.duration_s()));
    block.Row("details", test.details());
    block.Row("output", test.output());
  } else {
    // A traceback ends with its point; a list of failed expectations starts with it.
    block.Row("details", repeats && !test.message().empty()
                             ? FirstLines(test.details(), kDetailLines)
                             : LastLines(test.details(), kDetailLines));
    block.Row("output", LastLines(test.output(), kOutputLines));
  }
}

}  // namespace rankwatch
