#include "runner/report/terminal/waiver_audit_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "runner/report/text/printable.h"
#include "runner/report/text/wording.h"
#include "runner/text/counted.h"

namespace rankwatch {
namespace {

using AuditedLine = pb::WaiverAudit::Line;

struct AuditSection {
  AuditedLine::State state;
  Heading heading;
  std::string_view advice;
  std::string_view tally;
};

constexpr auto kAuditSections = std::to_array<AuditSection>({
    {AuditedLine::passes_again, {"PASSES AGAIN", Tone::kGood}, "no test was red", "passing again"},
    {AuditedLine::matches_nothing,
     {"MATCHES NOTHING", Tone::kWarning},
     "no entry or test here has the name",
     "matching nothing"},
    {AuditedLine::shadowed, {"SHADOWED", Tone::kWarning}, "other lines apply instead", "shadowed"},
    {AuditedLine::still_fails, {"STILL FAILS", Tone::kBad}, "a test was red", "still failing"},
    {AuditedLine::signature_unseen,
     {"NOT SEEN", Tone::kQuiet},
     "the signature did not come; `rankwatch history` tells when it can go",
     "not seen"},
    {AuditedLine::undecided, {"UNDECIDED", Tone::kQuiet}, "more must run to tell", "undecided"},
});

// "hides 12 tests: 11 passed, 1 red".
std::string HiddenPhrase(const AuditedLine& line) {
  if (line.waiver().kind() == pb::Waiver::signature) {
    if (line.red() == 0) return "";
    return fmt::format("its signature came in {} of {}", line.red(), Counted(line.tests(), "test"));
  }
  std::vector<std::string> fates;
  for (const auto& [count, word] : {std::pair(line.passed(), "passed"),
                                    {line.red(), "red"},
                                    {line.skipped(), "skipped"},
                                    {line.not_run(), "not run"}}) {
    if (count > 0 && line.not_run() < line.tests())
      fates.push_back(fmt::format("{} {}", count, word));
  }
  std::vector<std::string> parts;
  if (line.tests() > 0) {
    parts.push_back(Counted(line.tests(), "test") + (fates.empty() ? "" : ": ") +
                    Joined(fates, ", "));
  }
  if (line.uncollected_entries() > 0)
    parts.emplace_back("a whole entry, whose tests were not counted");
  return parts.empty() ? "" : "hides " + Joined(parts, "; and ");
}

std::string AuditedLineText(const AuditedLine& line, Style style) {
  constexpr int kMostRedTests = 3;
  const std::string place = PrintableLine(WaiverPlace(line.waiver()));
  std::string text = fmt::format("  {}  {}\n", Paint(place, Tone::kQuiet, style),
                                 PrintableLine(line.waiver().text()));
  const auto add = [&](std::string_view label, std::string_view row) {
    if (!row.empty()) text += fmt::format("      {}{}\n", label, PrintableLine(row));
  };
  const std::string hidden = HiddenPhrase(line);
  add("", hidden + (hidden.empty() || line.note().empty() ? "" : "; ") + line.note());
  for (const pb::Waiver& other : line.shadowed_by())
    add("by ", WaiverPlace(other) + "  " + other.text());
  for (const std::string& narrower : line.narrower()) add("narrower  ", narrower);
  if (line.narrower().empty() && line.tests() > 1) {
    for (int i = 0; i < std::min(line.red(), kMostRedTests); ++i) add("red  ", line.red_tests(i));
    if (line.red() > kMostRedTests) add("", fmt::format("… {} more", line.red() - kMostRedTests));
  }
  return text;
}

}  // namespace

std::string WaiverAuditText(const pb::WaiverAudit& audit, Style style) {
  if (audit.lines().empty()) return "no waiver file was given to the run; use --waives FILE\n";
  std::string text;
  std::vector<std::string> tallies;
  for (const AuditSection& section : kAuditSections) {
    std::vector<const AuditedLine*> lines;
    for (const AuditedLine& line : audit.lines()) {
      if (line.state() == section.state) lines.push_back(&line);
    }
    if (lines.empty()) continue;
    std::ranges::stable_sort(lines, std::greater(), &AuditedLine::tests);
    text += fmt::format("{}  {}\n", Paint(section.heading.word, section.heading.tone, style),
                        section.advice);
    for (const AuditedLine* line : lines) text += AuditedLineText(*line, style);
    text += '\n';
    tallies.push_back(fmt::format("{} {}", lines.size(), section.tally));
  }
  const auto elsewhere =
      std::ranges::count(audit.lines(), AuditedLine::other_platform, &AuditedLine::state);
  if (elsewhere > 0) tallies.push_back(fmt::format("{} for other platforms", elsewhere));
  for (const std::string& note : audit.notes())
    text += fmt::format("note: {}\n", PrintableLine(note));
  return text + fmt::format("{} in {}: {}\n", Counted(audit.lines().size(), "waiver"),
                            Counted(audit.runs(), "run"), Joined(tallies, ", "));
}

}  // namespace rankwatch
