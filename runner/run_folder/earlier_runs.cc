#include "runner/run_folder/earlier_runs.h"

#include <fmt/format.h>

#include <deque>
#include <future>
#include <set>
#include <thread>

#include "runner/os/fd.h"
#include "runner/os/working_directory.h"
#include "runner/report/json/json.h"
#include "runner/run_folder/merged_folder.h"
#include "runner/run_folder/report_cache.h"
#include "runner/run_folder/run_folder.h"
#include "runner/text/input_error.h"
#include "runner/text/utf8.h"

namespace rankwatch {

namespace {

bool LooksLikeRun(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::exists(path / "journals", error) ||
         std::filesystem::exists(path / "report.json", error) || IsMergedRun(path);
}

pb::Report ReportQuickly(const std::filesystem::path& run) {
  std::optional<pb::Report> cached = CachedReport(run);
  return cached ? *std::move(cached) : ReportOfRun(run);
}

}  // namespace

// A CI job often keeps report.json alone. In a run folder the journals say more: they are never
// behind, and both sides are then judged by the same rules.
pb::Report ReportOfRun(const std::filesystem::path& run) {
  std::error_code error;
  if (!std::filesystem::exists(run, error)) {
    if (run.is_relative()) RequireWorkingDirectory();
    throw InputError(error ? fmt::format("cannot read {}: {}", run.string(), error.message())
                           : run.string() + " does not exist");
  }
  const bool is_folder = std::filesystem::is_directory(run, error);
  const std::filesystem::path file = is_folder ? run / "report.json" : run;
  if (is_folder && (std::filesystem::exists(run / "journals", error) || IsMergedRun(run) ||
                    !std::filesystem::exists(file, error))) {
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

std::vector<std::filesystem::path> RunsAt(std::span<const std::filesystem::path> paths) {
  std::vector<std::filesystem::path> runs;
  std::set<std::filesystem::path> seen;
  std::error_code error;
  for (const std::filesystem::path& path : paths) {
    std::set<std::filesystem::path> inside;
    if (!LooksLikeRun(path)) {
      for (const auto& item : std::filesystem::directory_iterator(path, error)) {
        if (item.is_directory(error)) inside.insert(item.path());
      }
    }
    if (std::ranges::none_of(inside, LooksLikeRun)) inside = {path};
    std::ranges::copy_if(inside, std::back_inserter(runs), [&](const std::filesystem::path& run) {
      return seen.insert(std::filesystem::weakly_canonical(run, error)).second || error;
    });
  }
  return runs;
}

void ReadRuns(
    std::vector<std::filesystem::path> runs,
    const std::function<void(const std::string& name, const pb::Report&)>& take,
    const std::function<void(const std::string& name, const std::string& reason)>& pass_over) {
  const size_t ahead = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  std::deque<std::future<pb::Report>> reading;
  // A merged run stands for its shards, so it is read before them.
  std::ranges::stable_partition(runs, IsMergedRun);
  std::set<std::int64_t> merged_starts_ns;
  for (size_t next = 0, started = 0; next < runs.size(); ++next, reading.pop_front()) {
    for (; started < std::min(runs.size(), next + 1 + ahead); ++started)
      reading.push_back(std::async(std::launch::async, ReportQuickly, runs[started]));
    const std::string name = ValidText(runs[next].string());
    try {
      const pb::Report report = reading.front().get();
      if (report.merged_from().empty() && merged_starts_ns.contains(report.started_ns())) continue;
      merged_starts_ns.insert(report.merged_starts_ns().begin(), report.merged_starts_ns().end());
      take(name, report);
    } catch (const std::runtime_error& error) {
      pass_over(name, ValidText(error.what()));
    }
  }
}

}  // namespace rankwatch
