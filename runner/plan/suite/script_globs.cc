#include "runner/plan/suite/script_globs.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <set>

#include "runner/plan/input/bounds.h"
#include "runner/plan/programs/python_command.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"
#include "runner/text/utf8.h"

namespace rankwatch {

namespace {

using PathPart = std::filesystem::path::const_iterator;

bool IsGlob(const std::string& word) { return word.find_first_of("*?[") != std::string::npos; }

// Adds the files that the parts from `part` on lead to. As in a shell, a wildcard passes over
// hidden names, and ** follows no link.
void AddMatches(const std::filesystem::path& base, const std::filesystem::path& path, PathPart part,
                PathPart end, std::set<std::string>& files) {
  std::error_code error;
  if (part == end && std::filesystem::is_regular_file(base / path, error)) files.insert(path);
  if (part == end || files.size() > kMostEntries) return;
  if (!IsGlob(*part)) return AddMatches(base, path / *part, std::next(part), end, files);
  const bool descends = *part == "**";
  if (descends) AddMatches(base, path, std::next(part), end, files);
  for (const auto& item : std::filesystem::directory_iterator(base / path, error)) {
    const std::filesystem::path name = item.path().filename();
    if (fnmatch(part->c_str(), name.c_str(), FNM_PERIOD) == 0 && !(descends && item.is_symlink()))
      AddMatches(base, path / name, descends ? part : std::next(part), end, files);
  }
}

}  // namespace

std::vector<EntryDraft> ExpandScripts(EntryDraft draft, const PlanOptions& options) {
  if ((options.framework ? options.framework : draft.framework) != pb::Framework::unittest)
    return {std::move(draft)};
  const std::vector<std::string> command(draft.entry.command().begin(),
                                         draft.entry.command().end());
  const std::optional<PythonCall> call = FindPythonCall(command);
  const std::filesystem::path base = draft.entry.directory();
  const std::filesystem::path glob = call && call->module.empty() ? command[call->word] : "";
  if (std::error_code error; !call || !IsGlob(glob) || std::filesystem::exists(base / glob, error))
    return {std::move(draft)};

  std::set<std::string> files;
  AddMatches(base, "", glob.begin(), glob.end(), files);
  if (files.empty())
    throw InputError(
        fmt::format("{} matches no file in {}", Quoted(glob.string()), Quoted(base.string())));
  if (files.size() > kMostEntries)
    throw InputError(fmt::format("{} matches more than the limit of {} entries",
                                 Quoted(glob.string()), kMostEntries));
  std::vector<EntryDraft> drafts;
  for (const std::string& file : files) {
    pb::Entry& entry = drafts.emplace_back(draft).entry;
    entry.set_command(call->word, file);
    entry.set_name((entry.name().empty() ? "" : entry.name() + "/") + ValidText(file));
  }
  return drafts;
}

}  // namespace rankwatch
