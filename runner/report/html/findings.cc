#include "runner/report/html/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include "proto/causes.h"
#include "runner/report/html/card.h"
#include "runner/report/html/wording.h"
#include "runner/report/model/recurrence.h"
#include "runner/report/text/wording.h"

namespace rankwatch {
namespace {

constexpr size_t kMostFullCards = 30;
constexpr size_t kMostCards = 200;

int PositionIn(const pb::Report& report, const pb::Finding* finding) {
  const auto* const* first = report.findings().data();
  return std::find(first, first + report.findings_size(), finding) - first;
}

void AddOverview(Element section, const pb::Report& report, const std::vector<Recurrence>& bugs) {
  constexpr size_t kMostInSight = 6;
  Element list = section.Add("ol", "overview");
  for (size_t count = 0; const Recurrence& bug : bugs | std::views::take(kMostCards)) {
    if (count++ == kMostInSight)
      list = section.Fold(fmt::format("{} more", bugs.size() - kMostInSight)).Add("ol", "overview");
    const Element link = list.Add("li", ToneClass(HeadingOf(bug.First()).tone))
                             .Add("a")
                             .Set("href", "#" + FindingAnchor(PositionIn(report, &bug.First())));
    link.Word("strong", "", InfoOf(bug.First().cause()).title);
    link.Word("code", "", SubjectOf(bug.First()));
    link.Add("span", "quiet", SeenPhrase(bug));
  }
}

}  // namespace

void AddFindingCards(Element main, const pb::Report& report, const pb::Timeline& timeline,
                     const Attribution& attribution) {
  if (report.findings().empty()) return;
  const Element section = main.Section("findings", "Findings");
  std::vector<Recurrence> bugs = RecurrencesOf(report);
  std::ranges::stable_sort(bugs, {}, [](const Recurrence& bug) { return bug.First().severity(); });
  if (bugs.size() > 1) AddOverview(section, report, bugs);

  size_t cards = 0;
  const auto add_card = [&](Element parent, const pb::Finding* finding) {
    AddCard(parent, report, timeline, PositionIn(report, finding), attribution.HeadingFor(*finding),
            ++cards <= kMostFullCards ? Detail::kFull : Detail::kBrief);
  };
  std::vector<Element> groups;
  for (const Recurrence& bug : bugs | std::views::take(kMostCards))
    add_card(groups.emplace_back(section.Add("div", "bug")), &bug.First());
  for (size_t index = 0; index < groups.size(); ++index) {
    const auto repeats = std::span(bugs[index].findings).subspan(1);
    if (repeats.empty()) continue;
    const size_t share = (kMostCards - cards) / (groups.size() - index);
    const Element fold = groups[index].Fold(fmt::format("{} more like this", repeats.size()),
                                            SeenPhrase(bugs[index]));
    for (const pb::Finding* finding : repeats | std::views::take(share)) add_card(fold, finding);
    if (repeats.size() > share) fold.Add("p", "quiet", LeftOutPhrase(repeats.size() - share));
  }
  if (bugs.size() > kMostCards)
    section.Add("p", "quiet", LeftOutPhrase(report.findings_size() - cards));
}

}  // namespace rankwatch
