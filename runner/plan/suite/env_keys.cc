#include "runner/plan/suite/env_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "runner/plan/input/bounds.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

bool CanNameVariable(std::string_view name) {
  return !name.empty() && std::ranges::none_of(name, [](unsigned char c) {
    return c <= ' ' || c == '=' || c == ',';
  });
}

// PATH: /opt/bin:$PATH
bool MentionsItself(const std::string& name, const std::string& value) {
  for (size_t at = value.find('$'); at != std::string::npos; at = value.find('$', at + 1)) {
    const size_t start = at + (value[at + 1] == '{' ? 2 : 1);
    if (value.compare(start, name.size(), name) != 0) continue;
    const unsigned char next = value[start + name.size()];
    if (std::isalnum(next) == 0 && next != '_') return true;
  }
  return false;
}

}  // namespace

void AddVariables(const YamlValue& field, pb::Entry& entry) {
  for (const YamlValue& variable : field.Fields()) {
    const std::string& name = variable.key;
    const bool is_null = variable.kind == YamlValue::Kind::kNull;
    if (!CanNameVariable(name) || (is_null && name.find(':') != std::string::npos)) {
      variable.Refuse(Quoted(name) + " cannot name a variable; write NAME: value");
    }
    if (is_null) {
      variable.Refuse(Quoted(name) +
                      R"( has no value; write "" for an empty one, put null or ~ in quotes, or )"
                      "remove the variable with drop_env");
    }
    const std::string& value = variable.Text();
    if (name.size() + 1 + value.size() > kMostWordBytes) {
      variable.Refuse(
          fmt::format("{} is longer than the limit of {} bytes", Quoted(name), kMostWordBytes));
    }
    if (MentionsItself(name, value)) {
      variable.Refuse(fmt::format(
          "${} is not expanded; write the whole value, or set it before rankwatch starts",
          Escaped(name)));
    }
    (*entry.mutable_env())[name] = value;
  }
}

std::vector<std::string> VariableGlobsOf(const YamlValue& field) {
  std::vector<std::string> globs;
  for (const YamlValue& item : field.OneOrMore(kMostGlobs)) {
    if (CanNameVariable(globs.emplace_back(item.Line()))) continue;
    item.Refuse(Quoted(globs.back()) + " can match no variable; write a list, as in [A, B_*]");
  }
  return globs;
}

}  // namespace rankwatch
