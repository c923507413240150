#include "runner/history/history.h"

#include <unistd.h>

#include <ranges>
#include <set>

#include "runner/cli/commands/audit.h"
#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/incomplete_run.h"
#include "runner/cli/commands/screen.h"
#include "runner/os/fd.h"
#include "runner/report/history/history_html.h"
#include "runner/report/history/history_text.h"
#include "runner/report/json/json.h"
#include "runner/run_folder/earlier_runs.h"
#include "runner/text/input_error.h"

namespace rankwatch {

namespace {

// Those among the last few runs that have waivers, and journals to audit them by.
std::vector<std::filesystem::path> RunsToAudit(const RunTable& table,
                                               const std::set<std::string>& with_waivers) {
  constexpr size_t kLatest = 3;
  std::vector<std::filesystem::path> runs;
  for (const RunTable::Run& run :
       table.Runs() |
           std::views::drop(table.Runs().size() - std::min(table.Runs().size(), kLatest))) {
    const std::filesystem::path path = run.name.run();
    if (with_waivers.contains(path) && std::filesystem::exists(path / "journals"))
      runs.push_back(path);
  }
  return runs;
}

void WriteHistoryPage(const pb::History& history, const std::filesystem::path& file) {
  const std::filesystem::path folder = std::filesystem::absolute(file).parent_path();
  const std::string html = HistoryHtml(history, [&](const pb::History::Run& run) {
    std::error_code error;
    const std::filesystem::path page = std::filesystem::path(run.run()) / "report.html";
    return std::filesystem::exists(page, error)
               ? std::filesystem::relative(page, folder, error).string()
               : "";
  });
  try {
    ReplaceFile(file, html);
  } catch (const std::system_error& error) {
    throw InputError(error.what());
  }
}

}  // namespace

int HistoryCommand(const HistoryOptions& options) {
  RunTable table;
  std::set<std::string> with_waivers;
  google::protobuf::RepeatedPtrField<pb::History::Unread> unread;
  const auto pass_over = [&](const std::string& name, const std::string& reason) {
    WarnAboutRun(name, "passed over: " + reason);
    pb::History::Unread& one = *unread.Add();
    one.set_run(name);
    one.set_reason(reason);
  };
  const auto take = [&](const std::string& name, const pb::Report& report) {
    if (report.tests().empty() && report.findings().empty() && !report.problems().empty())
      return pass_over(name, name + " has no results: " + report.problems(0).summary());
    WarnIfIncomplete(name, report);
    table.Add(name, report);
    if (!report.waivers().empty()) with_waivers.insert(name);
  };
  ReadRuns(RunsAt(options.runs), take, pass_over);
  if (table.Runs().empty()) throw InputError("none of the runs can be read");

  pb::History history = HistoryOf(table);
  history.mutable_unread()->Swap(&unread);
  AddNeedlessWaivers(table, AuditRuns(RunsToAudit(table, with_waivers)), history);
  if (options.html) WriteHistoryPage(history, *options.html);
  const Screen screen = ScreenOf(STDOUT_FILENO);
  screen.out << (options.json ? MessageJson(history)
                              : WithoutCommands(HistoryText(history, screen.style), screen.style));
  return 0;
}

}  // namespace rankwatch
