#include "runner/report/html/page_frame.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runner/report/html/element.h"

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

std::string FramedPage(std::string_view title, const pugi::xml_document& body,
                       std::string_view data) {
  pugi::xml_document head;
  Element(head).Add("title", "", title);
  std::vector<std::string_view> scripts;
  if (!data.empty()) {
    scripts = {R"(<script id="data" type="application/json">)", data, "</script>\n<script>",
               kPageScript, "</script>"};
  }
  const std::string markup = MarkupOf(body);
  std::string page;  // With room from the start, since the data may be many megabytes.
  page.reserve(data.size() + markup.size() + kPageScript.size() + (2 * kPageStyle.size()));
  fmt::format_to(std::back_inserter(page), fmt::runtime(kPageFrame),
                 fmt::arg("policy", kPagePolicy), fmt::arg("title", MarkupOf(head)),
                 fmt::arg("style", kPageStyle), fmt::arg("body", markup),
                 fmt::arg("scripts", fmt::join(scripts, "")));
  return page;
}

}  // namespace rankwatch
