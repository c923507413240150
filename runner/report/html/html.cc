#include "runner/report/html/html.h"

#include <fmt/format.h>

#include <pugixml.hpp>
#include <string_view>

#include "runner/report/html/element.h"
#include "runner/report/html/facts.h"
#include "runner/report/html/findings.h"
#include "runner/report/html/outcomes.h"
#include "runner/report/html/page_data.h"
#include "runner/report/model/attribution.h"

namespace rankwatch {
namespace {

// It has fields for fmt.
constexpr std::string_view kPageFrame =
#include "embedded/page.html.inc"
    ;
constexpr std::string_view kPageStyle =
#include "embedded/page.css.inc"
    ;
constexpr std::string_view kPageScript =
#include "embedded/page.js.inc"
    ;
// Allows that style and that script, by their hashes, and nothing else.
constexpr std::string_view kPagePolicy =
#include "embedded/page.policy.inc"
    ;

}  // namespace

std::string ReportHtml(const pb::Report& report, const pb::Timeline& timeline) {
  const Attribution attribution(report);
  pugi::xml_document head;
  Element(head).Add("title", "", fmt::format("{}: {}", StatusWord(report), RunName(report)));

  pugi::xml_document body;
  AddRunHeader(Element(body), report);
  const Element main = Element(body).Add("main");
  AddFindingCards(main, report, timeline, attribution);
  AddRunProblems(main, report);
  AddStressRates(main, report);
  AddPlainFailures(main, report, attribution);
  if (!timeline.gangs().empty()) {
    main.Section("timeline", "Timeline")
        .Add("p", "unscripted", "The timeline needs scripts, which are not allowed here.");
  }
  AddTestTable(main, report);
  AddRunFacts(main, report);

  return fmt::format(
      fmt::runtime(kPageFrame), fmt::arg("policy", kPagePolicy), fmt::arg("title", MarkupOf(head)),
      fmt::arg("style", kPageStyle), fmt::arg("body", MarkupOf(body)),
      fmt::arg("data", PageData(report, timeline, attribution)), fmt::arg("script", kPageScript));
}

}  // namespace rankwatch
