#include "runner/plan/suite/entry_keys.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "runner/plan/input/bounds.h"
#include "runner/plan/input/quantities.h"
#include "runner/plan/suite/command_key.h"
#include "runner/plan/suite/env_keys.h"
#include "runner/plan/suite/requirements.h"
#include "runner/plan/suite/value_checks.h"
#include "runner/text/quoting.h"
#include "runner/text/suggestion.h"

namespace rankwatch {
namespace {

void Assign(google::protobuf::RepeatedPtrField<std::string>* list,
            const std::vector<std::string>& texts) {
  list->Assign(texts.begin(), texts.end());
}

int ReadCount(const YamlValue& field, int most, int least = 1) {
  return field.As(
      [&](const std::string& text) { return ParseCount(text, field.key, most, least); });
}

// One of the values of an enum message such as pb::Wireup, by its name.
template <typename Enum>
typename Enum::Value ReadChoice(const YamlValue& field) {
  std::vector<std::string> names;
  for (int number = 0; number < Enum::Value_ARRAYSIZE; ++number) {
    const auto choice = static_cast<typename Enum::Value>(number);
    if (names.emplace_back(Enum::Value_Name(choice)) == field.Text()) return choice;
  }
  field.Refuse(fmt::format("unknown {} {}; {}", field.key, Quoted(field.Text()),
                           Suggestion(field.Text(), names)));
}

bool ReadBoolean(const YamlValue& field, const std::string& key) {
  static const RE2 kBoolean("(?i)(true|yes|on)|false|no|off");
  std::string yes;
  if (!RE2::FullMatch(field.Text(), kBoolean, &yes)) {
    field.Refuse(key + " must be true or false, not " + Quoted(field.Text()));
  }
  return !yes.empty();
}

void ReadGpus(const YamlValue& field, EntryDraft& draft) {
  const std::string& text = field.Text();
  pb::GpuNeed need;
  if (text == "all") {
    need.set_kind(pb::GpuNeed::ALL);
  } else if (text == "none" || text == "0") {
    need.set_kind(pb::GpuNeed::HIDDEN);
  } else if (text.find(',') != std::string::npos) {
    field.Refuse("gpus is how many each rank gets, not which; rankwatch chooses them");
  } else if (text.find_first_of("0123456789") != std::string::npos) {
    need.set_kind(pb::GpuNeed::COUNT);
    need.set_count(ReadCount(field, kMostGpusPerRank));
  } else {
    const std::array<std::string, 3> known = {"all", "none", "a number for each rank"};
    field.Refuse(fmt::format("unknown gpus {}; {}", Quoted(text), Suggestion(text, known)));
  }
  *draft.entry.mutable_gpus() = need;
}

void ReadOverrides(const YamlValue& field, EntryDraft& draft) {
  draft.entry.clear_overrides();
  draft.entry.clear_test_requirements();
  for (const YamlValue& item : field.OneOrMore(kMostOverrides)) {
    for (const YamlValue& part : item.Fields())
      part.ExpectKeyAmong({"match", "timeout", "requires"});
    const std::string match = item.Get("match").Line();
    if (item.Fields().size() == 1) item.Refuse("an override needs 'timeout' or 'requires'");
    if (const YamlValue* timeout = item.Find("timeout")) {
      pb::TimeoutOverride& added = *draft.entry.add_overrides();
      added.set_match(match);
      added.set_timeout_s(timeout->As(ParseTimeLimit));
    }
    if (const YamlValue* requirements = item.Find("requires")) {
      pb::RequirementsOverride& added = *draft.entry.add_test_requirements();
      added.set_match(match);
      *added.mutable_requirements() = ReadRequirements(*requirements);
    }
  }
}

std::vector<std::string> ReadChecked(const YamlValue& field,
                                     std::string (*check)(const std::string&)) {
  std::vector<std::string> values;
  for (const YamlValue& item : field.OneOrMore(kMostLogPatterns)) {
    const std::string& value = item.Line();
    values.push_back(item.Blame([&] { return check(value); }));
  }
  return values;
}

struct Key {
  std::string_view name;
  void (*read)(const YamlValue& field, EntryDraft& draft);
};

// clang-format off
constexpr auto kKeys = std::to_array<Key>({
    {"name", [](auto& field, auto& draft) { draft.entry.set_name(field.Name()); }},
    {"command", [](auto& field, auto& draft) { Assign(draft.entry.mutable_command(), CommandWordsOf(field)); }},
    {"ranks", [](auto& field, auto& draft) { draft.entry.set_ranks(ReadCount(field, kMostRanks)); }},
    {"wireup", [](auto& field, auto& draft) { draft.wireup = ReadChoice<pb::Wireup>(field); }},
    {"gpus", ReadGpus},
    {"framework", [](auto& field, auto& draft) { draft.framework = ReadChoice<pb::Framework>(field); }},
    {"env", [](auto& field, auto& draft) { AddVariables(field, draft.entry); }},
    {"timeout", [](auto& field, auto& draft) { draft.entry.set_timeout_s(field.As(ParseTimeLimit)); }},
    {"startup_timeout", [](auto& field, auto& draft) { draft.startup_timeout_s = field.As(ParseTimeLimit); }},
    {"stall_timeout", [](auto& field, auto& draft) { draft.entry.set_stall_timeout_s(field.As(ParseTimeLimit)); }},
    {"overrides", ReadOverrides},
    {"requires", [](auto& field, auto& draft) { *draft.entry.mutable_requirements() = ReadRequirements(field); }},
    {"retries", [](auto& field, auto& draft) { draft.entry.set_retries(ReadCount(field, kMostEntryRetries, 0)); }},
    {"retry_on", [](auto& field, auto& draft) { Assign(draft.entry.mutable_retry_on(), ReadChecked(field, CheckedRetryCause)); }},
    {"infrastructure", [](auto& field, auto& draft) { Assign(draft.entry.mutable_infrastructure(), ReadChecked(field, CheckedRegex)); }},
    {"isolate", [](auto& field, auto& draft) { draft.entry.set_isolate(ReadBoolean(field, "isolate")); }},
    {"clean_leftovers", [](auto& field, auto& draft) { draft.entry.set_clean_leftovers(ReadBoolean(field, "clean_leftovers")); }},
    {"jobs", [](auto& field, auto& draft) { draft.entry.set_jobs(ReadCount(field, kMostJobs)); }},
    {"keep_env", [](auto& field, auto& draft) { Assign(draft.entry.mutable_keep_env(), VariableGlobsOf(field)); }},
    {"drop_env", [](auto& field, auto& draft) { Assign(draft.entry.mutable_drop_env(), VariableGlobsOf(field)); }},
});
// clang-format on

}  // namespace

void ReadEntryKeys(const YamlValue& map, EntryDraft& draft) {
  std::vector<std::string> names(kKeys.size());
  std::ranges::transform(kKeys, names.begin(), &Key::name);
  for (const YamlValue& field : map.Fields()) {
    field.ExpectKeyAmong(names);
    std::ranges::find(kKeys, field.key, &Key::name)->read(field, draft);
  }
}

}  // namespace rankwatch
