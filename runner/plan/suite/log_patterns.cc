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
#include "runner/plan/suite/value_checks.h"
    ;

// One list of a file.
struct PatternList {
  const char* key;
  pb::LogPattern::Kind kind;
  std::vector<std::string> groups;
};

std::vector<PatternList> PatternLists() {
  return {{"patterns",
           pb::LogPattern::KV_CACHE,
           {"size", "unit", "size2", "unit2", "tokens", "blocks"}},
          {"prefixes", pb::LogPattern::PREFIX, {"pid", "rank", "name"}},
          {"titles", pb::LogPattern::TITLE, {"rank"}},
          {"infrastructure", pb::LogPattern::INFRASTRUCTURE, {}}};
}

std::string ReadRegex(const YamlValue& field, const std::vector<std::string>& known) {
  const std::string& pattern = field.Line();
  const RE2 regex(field.Blame([&] { return CheckedRegex(pattern); }));
  for (const auto& [group, index] : regex.NamedCapturingGroups()) {
    if (std::ranges::find(known, group) != known.end()) continue;
    field.Refuse(fmt::format("unknown group {}; {}", Quoted(group), Suggestion(group, known)));
  }
  return regex.pattern();
}

pb::LogPattern PatternOf(const std::string& name, const std::string& regex,
                         const PatternList& list) {
  pb::LogPattern pattern;
  pattern.set_name(name);
  pattern.set_regex(regex);
  pattern.set_kind(list.kind);
  return pattern;
}

const std::vector<pb::LogPattern>& BuiltInPatterns() {
  // Checking them would add a tenth to the time of a short command.
  static const std::vector<pb::LogPattern> kPatterns = [] {
    std::vector<pb::LogPattern> patterns;
    const YamlValue document = ParseYaml(kDefaultPatterns, "configs/log-patterns.yaml");
    for (const PatternList& list : PatternLists()) {
      if (!document.Find(list.key)) continue;
      for (const YamlValue& item : document.Get(list.key).Items())
        patterns.push_back(PatternOf(item.Get("name").Text(), item.Get("regex").Text(), list));
    }
    return patterns;
  }();
  return kPatterns;
}

bool HasBuiltInName(const pb::LogPattern& pattern) {
  return std::ranges::count(BuiltInPatterns(), pattern.name(), &pb::LogPattern::name) > 0;
}

void AddPattern(pb::Plan& plan, const YamlValue& item, const PatternList& list) {
  for (const YamlValue& field : item.Fields()) field.ExpectKeyAmong({"name", "regex"});
  const pb::LogPattern pattern =
      PatternOf(item.Get("name").Name(), ReadRegex(item.Get("regex"), list.groups), list);
  for (pb::LogPattern& earlier : *plan.mutable_log_patterns()) {
    if (earlier.name() != pattern.name()) continue;
    if (earlier.regex() != pattern.regex() && !HasBuiltInName(earlier))
      item.Refuse("another pattern is already named " + Quoted(pattern.name()));
    earlier = pattern;
    return;
  }
  if (plan.log_patterns_size() - std::ssize(BuiltInPatterns()) >= kMostLogPatterns) {
    item.Refuse(fmt::format("the run has more than the limit of {} patterns", kMostLogPatterns));
  }
  *plan.add_log_patterns() = pattern;
}

}  // namespace

void AddDefaultLogPatterns(pb::Plan& plan) {
  plan.mutable_log_patterns()->Add(BuiltInPatterns().begin(), BuiltInPatterns().end());
}

void RemoveDefaultLogPatterns(pb::Plan& plan) {
  auto& patterns = *plan.mutable_log_patterns();
  patterns.erase(std::remove_if(patterns.begin(), patterns.end(), HasBuiltInName), patterns.end());
}

void AddLogPatterns(pb::Plan& plan, const std::filesystem::path& file) {
  const YamlValue document = ReadYamlFile(file);
  if (document.Fields().empty()) document.Refuse("'patterns' is missing");
  for (const YamlValue& field : document.Fields())
    field.ExpectKeyAmong({"patterns", "prefixes", "titles", "infrastructure"});
  for (const PatternList& list : PatternLists()) {
    if (!document.Find(list.key)) continue;
    for (const YamlValue& item : document.Get(list.key).Items()) AddPattern(plan, item, list);
  }
}

}  // namespace rankwatch
