#include "runner/report/html/html.h"

#include <fmt/format.h>

#include <pugixml.hpp>
#include <string_view>

#include "runner/report/html/element.h"
#include "runner/report/html/facts.h"
#include "runner/report/html/findings.h"
#include "runner/report/html/outcomes.h"
#include "runner/report/html/page_data.h"
#include "runner/report/html/page_frame.h"
#include "runner/report/model/attribution.h"

namespace rankwatch {

std::string ReportHtml(const pb::Report& report, const pb::Timeline& timeline) {
  const Attribution attribution(report);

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

  return FramedPage(fmt::format("{}: {}", StatusWord(report), RunName(report)), body,
                    PageData(report, timeline, attribution));
}

}  // namespace rankwatch
