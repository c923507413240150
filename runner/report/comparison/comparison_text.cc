#include "runner/report/comparison/comparison_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "runner/report/comparison/wording.h"
#include "runner/report/text/block.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/stack_text.h"
#include "runner/report/text/wording.h"

namespace rankwatch {
namespace {

constexpr Heading kNewFailureHeading{"NEW", Tone::kBad};

void AddNewFailure(Block& block, const pb::Comparison::Item& item) {
  constexpr size_t kMessageLines = 5;
  block.Title(kNewFailureHeading, SubjectOf(item));
  block.Paragraph(InfrastructureMark(item.infrastructure()) +
                  FirstLines(item.summary(), kMessageLines));
  if (!item.signature().empty()) {
    block.Row("cause", fmt::format("{}, signature {}", item.cause(), item.signature()));
  }
  if (!item.id().empty() && item.entry() != item.id()) block.Row("entry", item.entry());
  block.Row("before", item.note());
  if (!item.known_in().empty()) {
    block.Row("known", fmt::format("the baseline has this signature in\n{}",
                                   fmt::join(item.known_in(), "\n")));
  }
  block.Row("where", WhereText(item.where()));
  block.Command("reproduce", item.reproduce());
  block.Command("waive", item.waive());
}

std::string ChangeLines(std::span<const pb::Comparison::Item* const> items, Heading heading,
                        size_t most, Style style) {
  const auto shown = items.first(std::min(items.size(), most));
  std::map<std::string_view, int> repeats;
  for (const pb::Comparison::Item* item : shown) ++repeats[item->id()];
  std::string text;
  for (const pb::Comparison::Item* item : shown) {
    const bool ambiguous = !item->id().empty() && repeats[item->id()] > 1;
    text += HeadedLine(heading, SubjectOf(*item) + (ambiguous ? " in " + item->entry() : ""),
                       GistOf(*item), style);
  }
  if (items.size() <= most) return text;
  return text +
         HeadedLine(heading, fmt::format("… {} more with --json", items.size() - most), "", style);
}

// A block for each of the first bugs, and a line for each of the other tests.
std::string NewFailuresText(const pb::Comparison& comparison, Style style) {
  constexpr size_t kMostBlocks = 10;
  constexpr size_t kMostLines = 30;
  const ComparedItems items = ItemsWith(comparison, pb::Comparison::Change::new_failure);
  Block block(style);
  std::set<std::string_view> signatures;
  size_t told = 0;
  for (; told < std::min(items.size(), kMostBlocks); ++told) {
    const std::string& signature = items[told]->signature();
    if (!signature.empty() && !signatures.insert(signature).second) break;
    AddNewFailure(block, *items[told]);
  }
  return block.text() + (told > 0 ? "\n" : "") +
         ChangeLines(std::span(items).subspan(told), kNewFailureHeading, kMostLines, style);
}

}  // namespace

std::string ComparisonText(const pb::Comparison& comparison, Style style) {
  using Change = pb::Comparison::Change;
  constexpr size_t kMostLines = 10;
  std::string text = NewFailuresText(comparison, style);
  for (const pb::Comparison::Difference& change : comparison.environment()) {
    text += HeadedLine({"CHANGED", Tone::kWarning}, PhraseOf(change),
                       change.path().empty() ? "" : "now " + change.path(), style);
  }
  const auto add = [&](Change::Value change, Heading heading) {
    text += ChangeLines(ItemsWith(comparison, change), heading, kMostLines, style);
  };
  add(Change::old_failure, {"OLD", Tone::kWarning});
  add(Change::flaky, {"FLAKY", Tone::kWarning});
  add(Change::waived, {"WAIVED", Tone::kWarning});
  add(Change::not_run, {"NOT RUN", Tone::kWarning});
  add(Change::fixed, {"FIXED", Tone::kGood});
  add(Change::removed, {"REMOVED", Tone::kQuiet});
  add(Change::added, {"ADDED", Tone::kQuiet});
  for (const pb::Comparison::Cell& cell : comparison.cells()) {
    for (size_t count = 0; const pb::Problem& problem : cell.problems()) {
      if (++count > kMostLines) break;
      text += HeadedLine({"INCOMPLETE", Tone::kBad}, EntryPhrase(problem.entry()),
                         problem.summary(), style);
    }
    for (const std::string& note : cell.notes()) {
      text += fmt::format("{} {}\n", Paint("note:", Tone::kWarning, style), PrintableLine(note));
    }
  }
  const Tone tone = comparison.exit_status() == 0 ? Tone::kGood : Tone::kBad;
  return text + Paint(ComparisonCounts(comparison), tone, style) + "\n";
}

}  // namespace rankwatch
