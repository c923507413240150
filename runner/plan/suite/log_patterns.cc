#include "runner/plan/suite/log_patterns.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <string>
#include <vector>

#include "runner/plan/input/bounds.h"
#include "runner/plan/yaml/yaml_file.h"
#include "runner/text/quoting.h"
#include "runner/text/suggestion.h"

namespace rankwatch {
namespace {

constexpr const char* kDefaultPatterns =
#include "embedded/log-patterns.yaml.inc"
    ;

std::string ReadRegex(const YamlValue& field) {
  const RE2 regex(field.Line(), RE2::Quiet);
  if (!regex.ok()) field.Refuse("not a valid RE2 regex: " + Escaped(regex.error()));
  if (regex.ProgramSize() > kMostRegexInstructions) {
    field.Refuse(
        fmt::format("the regex compiles to more than the limit of {} instructions; make "
                    "its counted repeats smaller",
                    kMostRegexInstructions));
  }
  if (RE2::PartialMatch("", regex)) field.Refuse("the regex matches even an empty line");
  const std::vector<std::string> known = {"size", "unit", "size2", "unit2", "tokens", "blocks"};
  for (const auto& [group, index] : regex.NamedCapturingGroups()) {
    if (std::ranges::find(known, group) != known.end()) continue;
    field.Refuse(fmt::format("unknown group {}; {}", Quoted(group), Suggestion(group, known)));
  }
  return regex.pattern();
}

void AddPattern(pb::Plan& plan, const YamlValue& item) {
  for (const YamlValue& field : item.Fields()) field.ExpectKeyAmong({"name", "regex"});
  const std::string name = item.Get("name").Name();
  const std::string regex = ReadRegex(item.Get("regex"));
  for (const pb::LogPattern& earlier : plan.log_patterns()) {
    if (earlier.name() != name) continue;
    if (earlier.regex() == regex) return;
    item.Refuse("another pattern is already named " + Quoted(name));
  }
  if (plan.log_patterns_size() >= kMostLogPatterns) {
    item.Refuse(fmt::format("the run has more than the limit of {} patterns", kMostLogPatterns));
  }
  pb::LogPattern& pattern = *plan.add_log_patterns();
  pattern.set_name(name);
  pattern.set_regex(regex);
}

}  // namespace

void AddDefaultLogPatterns(pb::Plan& plan) {
  // Checking them would add a tenth to the time of a short command.
  const YamlValue document = ParseYaml(kDefaultPatterns, "configs/log-patterns.yaml");
  for (const YamlValue& item : document.Get("patterns").Items()) {
    pb::LogPattern& pattern = *plan.add_log_patterns();
    pattern.set_name(item.Get("name").Text());
    pattern.set_regex(item.Get("regex").Text());
  }
}

void AddLogPatterns(pb::Plan& plan, const std::filesystem::path& file) {
  const YamlValue document = ReadYamlFile(file);
  for (const YamlValue& field : document.Fields()) field.ExpectKeyAmong({"patterns"});
  for (const YamlValue& item : document.Get("patterns").Items()) AddPattern(plan, item);
}

}  // namespace rankwatch
