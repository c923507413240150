#include "runner/report/html/page_frame.h"

#include <fmt/format.h>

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
  const std::string scripts =
      data.empty()
          ? ""
          : fmt::format(
                "<script id=\"data\" type=\"application/json\">{}</script>\n<script>{}</script>",
                data, kPageScript);
  return fmt::format(fmt::runtime(kPageFrame), fmt::arg("policy", kPagePolicy),
                     fmt::arg("title", MarkupOf(head)), fmt::arg("style", kPageStyle),
                     fmt::arg("body", MarkupOf(body)), fmt::arg("scripts", scripts));
}

}  // namespace rankwatch
