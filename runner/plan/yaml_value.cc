#include "runner/plan/yaml_value.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runner/plan/wording.h"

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

}  // namespace

const std::string& YamlValue::Text() const {
  if (kind != Kind::kText) RefuseKind(*this, Kind::kText);
  return text;
}

const std::vector<YamlValue>& YamlValue::Items() const {
  if (kind != Kind::kList && kind != Kind::kNull) RefuseKind(*this, Kind::kList);
  return children;
}

const std::vector<YamlValue>& YamlValue::Fields() const {
  if (kind != Kind::kMap && kind != Kind::kNull) RefuseKind(*this, Kind::kMap);
  return children;
}

std::vector<std::string> YamlValue::Texts() const {
  if (kind == Kind::kText) return {text};
  std::vector<std::string> texts;
  for (const YamlValue& item : Items()) texts.push_back(item.Text());
  return texts;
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
