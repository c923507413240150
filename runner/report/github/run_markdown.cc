#include "runner/report/github/run_markdown.h"

#include <fmt/format.h>

#include <vector>

#include "runner/report/blocks/counts.h"
#include "runner/report/blocks/finding_block.h"
#include "runner/report/blocks/test_block.h"
#include "runner/report/model/attribution.h"
#include "runner/report/model/recurrence.h"
#include "runner/report/model/test_outcome.h"
#include "runner/report/text/markdown.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/stack_text.h"
#include "runner/report/text/wording.h"
#include "runner/text/counted.h"
#include "runner/text/utf8.h"

namespace rankwatch {

namespace {

// The parts of one list. The first get their details while half of the room is left, so that many
// failures cost the details of the later ones before they cost their lines.
class BoundedList {
 public:
  explicit BoundedList(size_t room) : room_(room) {}

  void Add(const auto& line, const auto& details) {
    const std::string head = left_out_ == 0 ? line() : "";
    if (left_out_ > 0 || text_.size() + head.size() > room_) return void(++left_out_);
    text_ += head;
    if (text_.size() > room_ / 2) return;
    if (const std::string more = details(); text_.size() + more.size() <= room_) text_ += more;
  }
  void Add(const auto& line) {
    Add(line, [] { return std::string(); });
  }

  std::string Under(std::string_view title) const {
    if (text_.empty()) return "";
    return fmt::format("\n#### {}\n\n{}{}", title, text_,
                       left_out_ > 0 ? fmt::format("- … {} more in report.json\n", left_out_) : "");
  }

 private:
  size_t room_;
  std::string text_;
  size_t left_out_ = 0;
};

std::string FoldedText(const Block& block) {
  constexpr size_t kLongest = 4000;
  const std::string& text = block.text();
  return fmt::format("\n<details><summary>Details</summary>\n\n{}\n</details>\n\n",
                     CodeBlock(text.size() > kLongest ? TextHead(text, kLongest) + "…" : text));
}

std::string BugLines(const Recurrence& bug, Heading heading) {
  const pb::Finding& finding = bug.First();
  const std::string seen = SeenPhrase(bug);
  std::string text =
      fmt::format("- **{}**{}{} in {}{}\n  - {}\n", InfoOf(finding.cause()).title,
                  heading.tone == Tone::kBad ? "" : fmt::format(" ({})", heading.word),
                  finding.infrastructure() ? " (infrastructure)" : "", CodeSpan(SubjectOf(finding)),
                  seen.empty() ? "" : ", " + seen, CodeSpan(finding.summary()));
  const Frames& where = finding.device_stack().empty() ? finding.where() : finding.device_stack();
  if (!where.empty()) text += "  - where: " + CodeSpan(WhereText(where)) + "\n";
  if (!finding.followers().empty())
    text += fmt::format("  - {} from it\n", Counted(finding.followers_size(), "more failure"));
  if (finding.has_history()) {
    text += finding.history().runs() == 0
                ? "  - not seen before\n"
                : "  - seen since " + CodeSpan(finding.history().first_started()) + "\n";
  }
  return text;
}

std::string TestBullet(const pb::TestResult& test) {
  const std::string gist = Headline(GistOf(test));
  return fmt::format("- {}{}\n", CodeSpan(test.id()), gist.empty() ? "" : ": " + CodeSpan(gist));
}

}  // namespace

std::string RunMarkdown(const pb::Report& report) {
  BoundedList problems(4'000);
  BoundedList causes(30'000);
  BoundedList failures(18'000);
  BoundedList flaky(4'000);
  BoundedList warnings(4'000);
  for (const pb::Problem& problem : report.problems()) {
    problems.Add([&] {
      return fmt::format("- {}: {}\n", CodeSpan(EntryPhrase(problem.entry())),
                         CodeSpan(problem.summary()));
    });
  }
  const Attribution attribution(report);
  for (const Recurrence& bug : RecurrencesOf(report)) {
    const Heading heading = attribution.HeadingFor(bug.First());
    const auto lines = [&] { return BugLines(bug, heading); };
    if (bug.First().severity() == pb::Severity::warning) {
      warnings.Add(lines);
      continue;
    }
    causes.Add(lines, [&] {
      Block block(Style{});
      AddRecurrence(block, bug, heading, Detail::kBrief);
      return FoldedText(block);
    });
  }
  for (const pb::TestResult& test : report.tests()) {
    const auto line = [&] { return TestBullet(test); };
    if (test.outcome() == pb::Outcome::flaky) flaky.Add(line);
    if (!IsRed(test) || !attribution.ErrorsOf(test).empty() || attribution.FollowedBy(test))
      continue;
    failures.Add(line, [&] {
      Block block(Style{});
      AddTest(block, test, Detail::kBrief);
      return FoldedText(block);
    });
  }
  const char* verdict = !report.complete()          ? "incomplete"
                        : report.exit_status() == 0 ? "passed"
                                                    : "failed";
  const std::string labels = LabelsPhrase(report.labels());
  return fmt::format("### rankwatch: {}\n\n{}{}: {}\n", verdict, CodeSpan(report.name()),
                     labels.empty() ? "" : " on " + CodeSpan(labels), CountsPhrase(report, {})) +
         causes.Under("Causes") + problems.Under("Incomplete") + failures.Under("Failures") +
         flaky.Under("Flaky") + warnings.Under("Warnings");
}

}  // namespace rankwatch
