#include "runner/report/html/element.h"

#include <sstream>

#include "runner/report/text/printable.h"

namespace rankwatch {

Element Element::Add(const char* tag, std::string_view classes, std::string_view text) const {
  const Element child(node_.append_child(tag));
  if (!classes.empty()) child.Set("class", classes);
  return child.Text(text);
}

Element Element::Word(const char* tag, std::string_view classes, std::string_view text) const {
  const Element child = Add(tag, classes, text);
  Text(" ");
  return child;
}

Element Element::Section(std::string_view id, std::string_view heading) const {
  const Element section = Add("section").Set("id", id);
  section.Add("h2", "", heading);
  return section;
}

Element Element::Fold(std::string_view summary, std::string_view remark) const {
  const Element details = Add("details");
  const Element line = details.Add("summary");
  line.Word("span", "", summary);
  if (!remark.empty()) line.Add("span", "quiet", remark);
  return details.Add("div", "folded");
}

Element Element::Term(std::string_view term, std::string_view text) const {
  Add("dt", "", term);
  return Add("dd", "", text);
}

Element Element::Table(const std::vector<std::string_view>& columns) const {
  const Element table = Add("div", "wide").Add("table");
  const Element head = table.Add("thead").Add("tr");
  for (const std::string_view column : columns) head.Add("th", "", column);
  return table.Add("tbody");
}

Element Element::Row(std::initializer_list<std::string_view> cells) const {
  const Element row = Add("tr");
  for (const std::string_view cell : cells) row.Add("td", "", cell);
  return row;
}

Element Element::Text(std::string_view text) const {
  if (!text.empty()) node_.append_child(pugi::node_pcdata).set_value(Printable(text).c_str());
  return *this;
}

Element Element::Set(const char* attribute, std::string_view value) const {
  node_.append_attribute(attribute).set_value(PrintableLine(value).c_str());
  return *this;
}

std::string MarkupOf(const pugi::xml_document& document) {
  std::ostringstream text;
  document.print(text, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  return std::move(text).str();
}

}  // namespace rankwatch
