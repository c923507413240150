#include "runner/plan/yaml/yaml_value.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runner/plan/input/bounds.h"
#include "runner/plan/input/typography.h"
#include "runner/text/quoting.h"
#include "runner/text/suggestion.h"

namespace rankwatch {
namespace {

[[noreturn]] void RefuseKind(const YamlValue& value, YamlValue::Kind expected) {
  constexpr std::array kNames = {"nothing", "a single value", "a list", "keys with values"};
  const std::string found = value.kind == YamlValue::Kind::kText
                                ? Quoted(value.text)
                                : kNames.at(static_cast<size_t>(value.kind));
  value.Refuse(fmt::format("expected {}{}, but found {}", kNames.at(static_cast<size_t>(expected)),
                           value.key.empty() ? "" : " for " + Quoted(value.key), found));
}

std::string OnlyLineOf(const YamlValue& value, std::string line) {
  const std::string what = value.key.empty() ? "an item" : Quoted(value.key);
  if (line.ends_with('\n')) line.pop_back();
  if (line.empty()) value.Refuse(what + " is empty");
  if (line.size() > kMostLineBytes) {
    value.Refuse(fmt::format("{} is longer than the limit of {} bytes", what, kMostLineBytes));
  }
  if (line.find('\n') != std::string::npos) value.Refuse(what + " must be one line");
  if (line.find_first_of("\a\b\f\r\v") != std::string::npos) {
    value.Refuse(what + " has a control character; to keep a backslash, use single quotes");
  }
  return line;
}

}  // namespace

const std::string& YamlValue::Text() const {
  if (kind != Kind::kText) RefuseKind(*this, Kind::kText);
  if (is_plain && OpensTypographicQuote(text)) {
    Refuse(Quoted(text) + " has a typographic quote; write \" or '");
  }
  return text;
}

std::string YamlValue::Line() const { return OnlyLineOf(*this, Text()); }

std::string YamlValue::Name() const {
  return OnlyLineOf(*this, kind == Kind::kText ? text : Text());
}

const std::vector<YamlValue>& YamlValue::Items() const {
  if (kind != Kind::kList && kind != Kind::kNull) RefuseKind(*this, Kind::kList);
  return children;
}

const std::vector<YamlValue>& YamlValue::Fields() const {
  if (kind != Kind::kMap && kind != Kind::kNull) RefuseKind(*this, Kind::kMap);
  return children;
}

std::span<const YamlValue> YamlValue::OneOrMore(size_t most) const {
  if (kind == Kind::kText) return {this, 1};
  if (Items().size() > most) {
    Refuse(fmt::format("{} has more than the limit of {} items", Quoted(key), most));
  }
  return children;
}

const YamlValue* YamlValue::Find(std::string_view name) const {
  const auto field = std::ranges::find(Fields(), name, &YamlValue::key);
  return field == children.end() ? nullptr : &*field;
}

const YamlValue& YamlValue::Get(std::string_view name) const {
  const YamlValue* field = Find(name);
  if (field == nullptr) Refuse(fmt::format("{} is missing", Quoted(name)));
  return *field;
}

void YamlValue::ExpectKeyAmong(const std::vector<std::string>& known) const {
  if (std::ranges::find(known, key) != known.end()) return;
  Refuse(fmt::format("unknown key {}; {}", Quoted(key), Suggestion(key, known)));
}

void YamlValue::Refuse(std::string_view problem) const {
  throw InputError(fmt::format("{}:{}: {}", *file, line, problem));
}

}  // namespace rankwatch
