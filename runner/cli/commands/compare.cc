#include <fmt/format.h>
#include <unistd.h>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/incomplete_run.h"
#include "runner/cli/commands/screen.h"
#include "runner/os/fd.h"
#include "runner/os/working_directory.h"
#include "runner/report/comparison/comparison.h"
#include "runner/report/comparison/comparison_markdown.h"
#include "runner/report/comparison/comparison_text.h"
#include "runner/report/json/json.h"
#include "runner/run_folder/run_folder.h"
#include "runner/text/input_error.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// A CI job often keeps report.json alone. In a run folder the journals say more: they are never
// behind, and both sides are then judged by the same rules.
pb::Report ReportToCompare(const std::filesystem::path& run) {
  std::error_code error;
  if (!std::filesystem::exists(run, error)) {
    if (run.is_relative()) RequireWorkingDirectory();
    throw InputError(error ? fmt::format("cannot read {}: {}", run.string(), error.message())
                           : run.string() + " does not exist");
  }
  const bool is_folder = std::filesystem::is_directory(run, error);
  const std::filesystem::path file = is_folder ? run / "report.json" : run;
  if (is_folder &&
      (std::filesystem::exists(run / "journals", error) || !std::filesystem::exists(file, error))) {
    return RunFolder::Open(run).ReadReport();
  }
  const std::optional<std::string> text = ReadFile(file);
  if (!text) throw InputError("cannot read " + file.string());
  std::optional<pb::Report> report = ReportOfJson(*text);
  if (!report) throw InputError(file.string() + " is neither a run folder nor a whole report.json");
  // The schema's version rises only with a change that an older reader would get wrong.
  if (const int known = Verdict().Report().schema_version(); report->schema_version() > known) {
    throw InputError(fmt::format(
        "{} has schema_version {}, and this rankwatch reads up to {}: use a newer rankwatch",
        file.string(), report->schema_version(), known));
  }
  return *std::move(report);
}

std::vector<ComparedRun> RunsToCompare(std::span<const std::filesystem::path> paths) {
  std::vector<ComparedRun> runs;
  for (const std::filesystem::path& path : paths) {
    runs.push_back({ValidText(path.string()), ReportToCompare(path)});
  }
  return runs;
}

}  // namespace

int CompareCommand(const CompareOptions& options) {
  const bool by_labels = !options.bases.empty();
  const std::span<const std::filesystem::path> given = options.runs;
  if (!by_labels && given.size() < 2) {
    throw InputError("compare needs a baseline and a new run, as in: rankwatch compare BASE NEW");
  }
  const std::vector<ComparedRun> bases =
      RunsToCompare(by_labels ? std::span(options.bases) : given.first(1));
  const std::vector<ComparedRun> runs = RunsToCompare(by_labels ? given : given.subspan(1));
  // The comparison itself says why a new run is incomplete.
  for (const auto& [path, report] : bases) WarnIfIncomplete(path, report);
  const pb::Comparison comparison =
      CompareRuns(bases, runs, by_labels ? BaselineChoice::kByLabels : BaselineChoice::kTheOnlyOne);
  const Screen screen = ScreenOf(STDOUT_FILENO);
  if (options.json) {
    screen.out << MessageJson(comparison);
  } else if (options.markdown || runs.size() > 1 || comparison.cells_size() > 1 ||
             !options.rows.empty() || !options.columns.empty()) {
    screen.out << ComparisonMarkdown(comparison, {options.rows, options.columns});
  } else {
    screen.out << ComparisonText(comparison, screen.style);
  }
  return comparison.exit_status();
}

}  // namespace rankwatch
