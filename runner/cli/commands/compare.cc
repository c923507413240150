#include <fmt/format.h>
#include <unistd.h>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/incomplete_run.h"
#include "runner/cli/commands/screen.h"
#include "runner/report/comparison/comparison.h"
#include "runner/report/comparison/comparison_markdown.h"
#include "runner/report/comparison/comparison_text.h"
#include "runner/report/json/json.h"
#include "runner/run_folder/earlier_runs.h"
#include "runner/text/input_error.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

std::vector<ComparedRun> RunsToCompare(std::span<const std::filesystem::path> paths) {
  std::vector<ComparedRun> runs;
  for (const std::filesystem::path& path : paths) {
    runs.push_back({ValidText(path.string()), ReportOfRun(path)});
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
    screen.Print(ComparisonText(comparison, screen.style));
  }
  return comparison.exit_status();
}

}  // namespace rankwatch
