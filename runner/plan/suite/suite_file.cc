#include "runner/plan/suite/suite_file.h"

#include <fmt/format.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "runner/plan/input/bounds.h"
#include "runner/plan/input/shell_words.h"
#include "runner/plan/programs/program_search.h"
#include "runner/plan/suite/entry_keys.h"
#include "runner/plan/suite/log_patterns.h"
#include "runner/plan/suite/script_globs.h"
#include "runner/plan/suite/waiver_file.h"
#include "runner/plan/yaml/yaml_file.h"
#include "runner/text/phrases.h"
#include "runner/text/quoting.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

// /dev/stdin, or the /dev/fd/63 of a shell's <(…).
bool NamesDescriptor(const fs::path& file) {
  std::error_code ignored;
  const fs::path folder = fs::canonical(file.parent_path(), ignored);
  return folder == "/dev" || (folder.native().starts_with("/proc/") && folder.filename() == "fd");
}

std::vector<fs::path> FilesNamedBy(const YamlValue* field, const fs::path& folder) {
  std::vector<fs::path> files;
  if (field == nullptr) return files;
  for (const YamlValue& item : field->OneOrMore(kMostNamedFiles)) {
    const fs::path& file = files.emplace_back(folder / item.Line());
    std::error_code error;
    if (fs::exists(file, error) || error) continue;
    item.Refuse(fmt::format("{} does not exist{}", Quoted(file.string()), PathHint(item.Line())));
  }
  return files;
}

std::vector<pb::Entry> PlanEntries(const YamlValue& item, EntryDraft draft,
                                   const PlanOptions& options, ProgramSearch& programs) {
  ReadEntryKeys(item, draft);
  const YamlValue* own_command = item.Find("command");
  if (own_command == nullptr && draft.entry.command().empty()) item.Refuse("'command' is missing");
  return (own_command != nullptr ? *own_command : item).Blame([&] {
    std::vector<pb::Entry> entries;
    for (EntryDraft& one : ExpandScripts(std::move(draft), options))
      entries.push_back(CompleteEntry(std::move(one), options, programs));
    return entries;
  });
}

void AddEntries(pb::Plan& plan, const YamlValue& list, const EntryDraft& defaults,
                const PlanOptions& options) {
  if (list.Items().empty()) list.Refuse("the suite has no entries");
  if (list.Items().size() > kMostEntries) {
    list.Refuse(fmt::format("the suite has more than the limit of {} entries", kMostEntries));
  }
  std::map<std::string, int> lines;
  ProgramSearch programs;
  size_t bytes = 0;
  const auto add = [&](const YamlValue& item, pb::Entry planned) {
    const pb::Entry& entry = *plan.add_entries() = std::move(planned);
    if (const auto [first, is_new] = lines.emplace(entry.name(), item.line); !is_new) {
      // A name that is made from the command may hold a secret.
      item.Refuse(fmt::format("the entry on line {} has the same name; give each its own `name`",
                              first->second));
    }
    bytes += entry.SpaceUsedLong();
    if (bytes > kMostExpandedBytes) {
      item.Refuse("with their defaults, the entries pass the limit of " +
                  BytesPhrase(kMostExpandedBytes));
    }
  };
  for (const YamlValue& item : list.Items()) {
    for (pb::Entry& entry : PlanEntries(item, defaults, options, programs))
      add(item, std::move(entry));
  }
}

}  // namespace

void AddSuite(pb::Plan& plan, const fs::path& file, const PlanOptions& options) {
  const YamlValue suite = ReadYamlFile(file);
  if (suite.kind == YamlValue::Kind::kText || suite.kind == YamlValue::Kind::kList) {
    suite.Refuse(
        "this is no suite file, which has the key 'entries'; a list of tests goes with "
        "--test-list, and a command after --");
  }
  for (const YamlValue& field : suite.Fields()) {
    if (field.key.starts_with("x-")) continue;  // A place for anchors.
    field.ExpectKeyAmong({"name", "defaults", "entries", "log_patterns", "waives"});
  }
  const fs::path place = NamesDescriptor(file) ? "suite" : file;
  const fs::path folder = place.parent_path();
  const YamlValue* name = suite.Find("name");
  plan.set_name(name != nullptr ? name->Name() : ValidText(place.stem().string()));
  for (const fs::path& patterns : FilesNamedBy(suite.Find("log_patterns"), folder))
    AddLogPatterns(plan, patterns);
  for (const fs::path& waives : FilesNamedBy(suite.Find("waives"), folder))
    AddWaivers(plan, waives);
  EntryDraft defaults = DraftIn(folder);
  if (const YamlValue* keys = suite.Find("defaults")) ReadEntryKeys(*keys, defaults);
  AddEntries(plan, suite.Get("entries"), defaults, options);
}

}  // namespace rankwatch
