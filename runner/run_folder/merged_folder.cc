#include "runner/run_folder/merged_folder.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "runner/os/fd.h"
#include "runner/text/input_error.h"
#include "runner/text/utf8.h"
#include "runner/verdict/timeline/timeline.h"

namespace rankwatch {

namespace {

// By folder, which may be missing.
std::map<std::filesystem::path, std::string> NamedParts(const std::filesystem::path& merged) {
  std::map<std::filesystem::path, std::string> parts;
  for (const auto& item : std::filesystem::directory_iterator(merged / "parts")) {
    std::filesystem::path folder = item.path();
    std::string& name = parts[folder.replace_extension()];
    name = ValidText(ReadFile(folder.string() + ".name").value_or(folder));
  }
  return parts;
}

void CopyPart(const std::filesystem::path& run, const std::filesystem::path& copy) {
  std::filesystem::create_directory(copy);
  for (const char* kept : {"journals", "output", "rankwatch.log"}) {
    if (std::filesystem::exists(run / kept))
      std::filesystem::copy(
          run / kept, copy / kept,
          std::filesystem::copy_options::recursive | std::filesystem::copy_options::skip_symlinks);
  }
}

}  // namespace

bool IsMergedRun(const std::filesystem::path& folder) {
  std::error_code error;
  return std::filesystem::exists(folder / "parts" / "0001.name", error);
}

RunFolder CreateMergedRun(const std::optional<std::filesystem::path>& out,
                          std::span<const std::filesystem::path> runs) {
  std::vector<std::pair<std::filesystem::path, std::string>>
      parts;  // With an empty path if unreadable.
  std::set<std::filesystem::path> given;
  std::string refusal;
  for (const std::filesystem::path& run : runs) {
    try {
      RunFolder::Open(run);
      if (!given.insert(std::filesystem::canonical(run)).second) continue;
      if (!IsMergedRun(run)) parts.emplace_back(run, run);
      if (IsMergedRun(run)) std::ranges::copy(NamedParts(run), std::back_inserter(parts));
    } catch (const InputError& error) {
      refusal = error.what();
      parts.emplace_back("", run);
    }
  }
  if (given.empty()) throw InputError(refusal);
  RunFolder merged = RunFolder::Create(out);
  std::filesystem::create_directory(merged.Path() / "parts");
  // The first name comes last, since it makes the folder a merged run.
  for (size_t number = parts.size(); number > 0; --number) {
    const auto& [run, name] = parts[number - 1];
    const std::filesystem::path copy = merged.Path() / "parts" / fmt::format("{:04}", number);
    if (!run.empty()) CopyPart(run, copy);
    ReplaceFile(copy.string() + ".name", name);
  }
  return merged;
}

std::vector<RunFolder> PartsOf(const RunFolder& run) {
  if (!IsMergedRun(run.Path())) return {run};
  std::vector<RunFolder> parts;
  for (const auto& [folder, name] : NamedParts(run.Path())) {
    if (std::filesystem::exists(folder / "journals")) parts.push_back(RunFolder::Open(folder));
  }
  return parts;
}

ReportAndTimeline ReadMergedRun(const std::filesystem::path& folder) {
  std::vector<MergedPart> parts;
  for (const auto& [path, name] : NamedParts(folder)) {
    MergedPart& part = parts.emplace_back();
    part.name = name;
    if (!std::filesystem::exists(path / "journals")) {
      part.trouble = name + " is missing, or is no run folder";
      continue;
    }
    Verdict verdict;
    RunFolder::Open(path).Replay(verdict);
    part.report = verdict.Report();
    part.timeline = TimelineOf(verdict, part.report);
  }
  return MergeReports(std::move(parts));
}

}  // namespace rankwatch
