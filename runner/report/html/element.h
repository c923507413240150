#pragma once

#include <initializer_list>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace rankwatch {

// A handle on an element of a page in the making. All text and attributes that it is given are made
// printable, and stay text. It cannot make void elements, such as <br>.
class Element {
 public:
  explicit Element(pugi::xml_node node) : node_(node) {}

  // Appends a child, and returns it.
  Element Add(const char* tag, std::string_view classes = "", std::string_view text = "") const;

  // The same with a space after it, which keeps words apart where styles are off.
  Element Word(const char* tag, std::string_view classes, std::string_view text) const;

  // A part of the page, with its heading.
  Element Section(std::string_view id, std::string_view heading) const;

  // A closed <details>. Returns its body.
  Element Fold(std::string_view summary, std::string_view remark = "") const;

  // Of a <dl>: a term. Returns its definition.
  Element Term(std::string_view term, std::string_view text = "") const;

  // A table with its head. Returns its body.
  Element Table(const std::vector<std::string_view>& columns) const;

  // Of a table's body. Returns the row.
  Element Row(std::initializer_list<std::string_view> cells) const;

  // These return the element itself.
  Element Text(std::string_view text) const;
  Element Set(const char* attribute, std::string_view value) const;

 private:
  mutable pugi::xml_node node_;
};

std::string MarkupOf(const pugi::xml_document& document);

}  // namespace rankwatch
