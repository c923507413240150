#include "runner/report/history/history_text.h"

#include <fmt/format.h>

#include <map>
#include <ranges>

#include "runner/report/history/wording.h"
#include "runner/report/text/printable.h"

namespace rankwatch {

namespace {

constexpr size_t kLatestRuns = 20;
constexpr size_t kStatusWidth = 14;

std::string ResultsStrip(const std::string& results) {
  std::string strip = results.substr(results.size() - std::min(results.size(), kLatestRuns));
  std::ranges::replace(strip, 'P', '.');
  return strip;
}

std::string HistoryTable(const google::protobuf::RepeatedPtrField<pb::History::Item>& items,
                         std::string_view subject, Style style) {
  constexpr int kMostOfStatus = 20;
  if (items.empty()) return "";
  const size_t width = std::max<size_t>(ResultsStrip(items[0].results()).size(), 6) + 2;
  std::string text;
  std::map<std::string_view, int> counts;
  std::map<std::string_view, int> ids;
  for (const pb::History::Item& item : items) ++ids[item.id()];
  for (const pb::History::Item& item : items) {
    const Heading heading = HeadingOfItem(item);
    if (heading.word == "PASSING" || ++counts[heading.word] > kMostOfStatus) continue;
    text +=
        fmt::format("{}{:<{}}{}\n",
                    Paint(fmt::format("{:<{}}", heading.word, kStatusWidth), heading.tone, style),
                    ResultsStrip(item.results()), width,
                    PrintableLine(item.id() + (ids[item.id()] > 1 ? " in " + item.entry() : "")));
    for (const std::string& fact : FactsOfItem(item))
      text += fmt::format("{:<{}}{}\n", "", kStatusWidth + width + 2, Headline(fact, 160));
  }
  for (const auto& [word, count] : counts) {
    if (count > kMostOfStatus)
      text += fmt::format("{:<{}}… {} more with --json or --html\n", word, kStatusWidth,
                          count - kMostOfStatus);
  }
  return text.empty() ? ""
                      : fmt::format("{:<{}}{:<{}}{}\n{}\n", "status", kStatusWidth, "latest", width,
                                    subject, text);
}

}  // namespace

std::string HistoryText(const pb::History& history, Style style) {
  constexpr int kMostWaivers = 30;
  std::string text = HistoryTable(history.tests(), "test", style) +
                     HistoryTable(history.signatures(), "signature", style);
  if (!text.empty())
    text +=
        ". passed  F failed  C crashed  T timed out  K flaky  I infrastructure  - no result\n\n";
  for (const pb::WaiverAudit::Line& line :
       history.needless_waivers() | std::views::take(kMostWaivers)) {
    text += Paint(fmt::format("{:<{}}", "CAN GO", kStatusWidth), Tone::kGood, style) +
            PrintableLine(fmt::format("{}: {}", NeedlessPhrase(line), line.waiver().text())) + "\n";
  }
  if (history.needless_waivers_size() > kMostWaivers)
    text += fmt::format("… {} more with --json\n", history.needless_waivers_size() - kMostWaivers);
  return text + HistoryCounts(history) + "\n";
}

}  // namespace rankwatch
