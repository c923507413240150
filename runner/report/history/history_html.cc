#include "runner/report/history/history_html.h"

#include <fmt/format.h>

#include <cctype>
#include <map>
#include <ranges>

#include "runner/report/history/wording.h"
#include "runner/report/html/element.h"
#include "runner/report/html/page_frame.h"
#include "runner/report/html/wording.h"

namespace rankwatch {

namespace {

// The classes of page/base.css, which also name the results.
const std::map<char, std::string_view>& ResultClasses() {
  static const std::map<char, std::string_view> kClasses = {
      {'P', "passed"}, {'F', "failed"},         {'C', "crashed"},  {'T', "timed_out"},
      {'K', "flaky"},  {'I', "infrastructure"}, {'-', "no_result"}};
  return kClasses;
}

std::string ResultName(char result) {
  std::string name(ResultClasses().at(result));
  std::ranges::replace(name, '_', ' ');
  return name;
}

// So that no name of a folder can pass for a scheme, a query or a fragment.
std::string LinkTo(const std::string& path) {
  std::string link;
  for (const unsigned char c : path)
    link += std::isalnum(c) || c == '/' || c == '.' || c == '-'
                ? std::string(1, static_cast<char>(c))
                : fmt::format("%{:02X}", c);
  return link;
}

// Equal results that follow each other share a cell, unless they are failures, which lead to their
// run.
void AddResultCells(Element row, const pb::History& history, const std::string& results,
                    const std::vector<std::string>& links) {
  for (size_t run = 0, end = 0; run < results.size(); run = end) {
    const char result = results[run];
    const bool is_plain = result == 'P' || result == '-';
    end = is_plain ? std::min(results.find_first_not_of(result, run), results.size()) : run + 1;
    const Element cell = row.Add("td", ResultClasses().at(result));
    const std::string first = RunPhrase(history.runs(static_cast<int>(run)));
    cell.Set("title", end == run + 1 ? fmt::format("{} in {}", ResultName(result), first)
                                     : fmt::format("{} in {} runs, from {}", ResultName(result),
                                                   end - run, first));
    if (end > run + 1) cell.Set("colspan", std::to_string(end - run));
    if (is_plain) continue;
    const Element mark = cell.Add(links[run].empty() ? "span" : "a", "", std::string(1, result));
    if (!links[run].empty()) mark.Set("href", links[run]);
  }
}

void AddGrid(Element section, const pb::History& history,
             const google::protobuf::RepeatedPtrField<pb::History::Item>& items,
             const std::vector<std::string>& links) {
  constexpr int kMostRows = 500;
  const Element table = section.Add("div", "panel wide").Add("table", "grid");
  const Element head = table.Add("thead").Add("tr");
  head.Add("th", "", "oldest run first");
  for (size_t run = 0; run < links.size(); ++run) {
    const Element cell =
        head.Add("th").Set("title", RunPhrase(history.runs(static_cast<int>(run))));
    const Element mark = cell.Add(links[run].empty() ? "span" : "a", "", std::to_string(run + 1));
    if (!links[run].empty()) mark.Set("href", links[run]);
  }
  const Element body = table.Add("tbody");
  for (const pb::History::Item& item : items | std::views::take(kMostRows)) {
    const Element row = body.Add("tr");
    const Element name = row.Add("th").Set("scope", "row");
    const Heading heading = HeadingOfItem(item);
    name.Word("span", fmt::format("outcome {}", ToneClass(heading.tone)), heading.word);
    name.Add("code", "", item.id()).Set("title", item.entry());
    for (const std::string& fact : FactsOfItem(item)) name.Add("p", "quiet", fact);
    AddResultCells(row, history, item.results(), links);
  }
  if (items.size() > kMostRows)
    section.Add("p", "quiet",
                fmt::format("{} more are in history --json.", items.size() - kMostRows));
}

}  // namespace

std::string HistoryHtml(const pb::History& history,
                        const std::function<std::string(const pb::History::Run&)>& page_of) {
  std::vector<std::string> links;
  for (const pb::History::Run& run : history.runs()) links.push_back(LinkTo(page_of(run)));
  pugi::xml_document body;
  const Element header = Element(body).Add("header").Set("id", "top");
  header.Add("h1", "", "History");
  header.Add("p", "counts", HistoryCounts(history));
  const Element legend = header.Add("ul", "legend");
  for (const char result : std::string_view("PFCTKI-"))
    legend.Add("li", ResultClasses().at(result), ResultName(result));
  const Element main = Element(body).Add("main");
  if (!history.unread().empty()) {
    const Element list = main.Section("unread", "Runs that could not be read").Add("ul", "panel");
    for (const pb::History::Unread& unread : history.unread()) list.Add("li", "", unread.reason());
  }
  if (!history.needless_waivers().empty()) {
    const Element table =
        main.Section("waivers", "Waivers that can go").Add("div", "panel").Table({"Why", "Line"});
    for (const pb::WaiverAudit::Line& line : history.needless_waivers())
      table.Row({NeedlessPhrase(line), line.waiver().text()});
  }
  if (!history.signatures().empty())
    AddGrid(main.Section("signatures", "Signatures"), history, history.signatures(), links);
  AddGrid(main.Section("tests", "Tests"), history, history.tests(), links);
  return FramedPage("History: " + HistoryCounts(history), body, "");
}

}  // namespace rankwatch
