#include "runner/run_folder/run_writer.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>
#include <system_error>

#include "proto/results.h"
#include "runner/report/terminal/order_lines.h"
#include "runner/report/terminal/terminal.h"
#include "runner/report/text/block.h"
#include "runner/report/text/printable.h"
#include "runner/run_folder/github_actions.h"
#include "runner/run_folder/report_files.h"
#include "runner/text/phrases.h"
#include "runner/verdict/results/failure_rates.h"

namespace rankwatch {
namespace {

std::string FileNameFor(std::string entry) {
  constexpr size_t kLongest = 80;
  entry.resize(std::min(entry.size(), kLongest));
  std::ranges::replace_if(entry, [](unsigned char c) { return !std::isalnum(c) && c != '-'; }, '_');
  return entry;
}

}  // namespace

RunWriter::RunWriter(RunFolder folder, const Screen& screen)
    : folder_(std::move(folder)),
      claim_(folder_.Claim()),
      journal_(folder_.StartAttempt(verdict_)),
      style_(screen.style),
      progress_(screen.out, screen.style, screen.columns),
      is_log_(screen.columns == 0) {}

void RunWriter::Record(pb::Event event) {
  stacks_.Compact(event);
  names_.Compact(event);
  filter_.Take(event);
  verdict_.AddInPlace(event);
  reports_stale_ = true;
  if (event.has_gang_started()) running_gangs_.insert(event.gang());
  if (event.has_gang_ended()) {
    running_gangs_.erase(event.gang());
    DropOutputOfGreenRound(event.gang());
  }
  if (event.has_worker_ended()) outputs_.Close(OutputOf(event.gang(), event.worker()));
  LiveResults::News news = live_results_.Read(verdict_, event);
  const bool is_news = !news.tests.empty() || !news.findings.empty() || !news.again.empty() ||
                       !news.alert.empty() || !news.hold.empty();
  if (!news.findings.empty() || !news.again.empty() || event.has_entry_dropped() ||
      event.worker_ended().has_error() ||
      std::ranges::any_of(news.tests, IsRed, &pb::TestResult::outcome))
    next_reports_ = earliest_reports_;
  if (is_news) unshown_.push_back(std::move(news));
  // What is behind a worker at the gate must survive a kill.
  if (event.has_at_gate()) journal_.Flush();
}

void RunWriter::RecordOutput(int gang, int worker, std::string_view bytes) {
  if (!verdict_.Gangs().at(gang).start.listing()) outputs_.Append(OutputOf(gang, worker), bytes);
}

void RunWriter::Stream(int gang, int worker, std::string_view lines) {
  const pb::GangStarted& start = verdict_.Gangs().at(gang).start;
  const bool shares_screen =
      verdict_.Run().plan().entries_size() > 1 || verdict_.Run().plan().jobs() > 1;
  std::string margin =
      shares_screen ? fmt::format("{} #{} ", PrintableLine(start.entry()), gang) : "";
  if (start.ranks() > 1)
    margin += worker <= start.ranks() ? fmt::format("rank {} ", worker - 1) : "mpirun ";
  std::string text;
  std::istringstream printable(Printable(lines));
  // No line starts with a test's own words, which a CI server might take for a command.
  for (std::string line; std::getline(printable, line);)
    text += fmt::format("{}| {}\n", margin, line);
  journal_.Flush();
  ShowNews();
  progress_.Print(text);
}

void RunWriter::Flush(std::int64_t now) {
  // In this order, since whatever has been seen on the screen must survive a kill.
  journal_.Flush();
  ShowNews();
  if (MonotonicNow() >= next_progress_) {
    folder_.CheckStillHolds(journal_);
    ShowProgress(now);
  }
  if (reports_stale_ && MonotonicNow() >= next_reports_) WriteReports();
}

pb::Report RunWriter::WriteReports() {
  const Nanos start = MonotonicNow();
  folder_.CheckStillHolds(journal_);
  journal_.Flush();
  pb::Report report = folder_.WriteReports(verdict_);
  reports_stale_ = false;
  // Keeping the reports current takes at most a twentieth of the time, and far less while all is
  // well.
  const Nanos now = MonotonicNow();
  const Nanos least_pause = std::max(250 * kMillisecond, 20 * (now - start));
  earliest_reports_ = now + least_pause;
  next_reports_ = now + std::max(least_pause, std::min(500 * (now - start), 5 * kSecond));
  return report;
}

pb::Report RunWriter::Finish() {
  journal_.Flush();
  ShowNews();
  pb::Report report = WriteReports();
  progress_.Clear();
  for (const pb::Finding& finding : report.findings()) {
    if (finding.entry().empty()) progress_.Print("\n" + FindingText(finding, style_));
  }
  progress_.PrintCommands(AnnotationsIfWanted(report));
  progress_.Print("\n" + SummaryText(report, style_));
  const std::string run = PrintableLine(ShellLine(std::array{folder_.Path().string()}));
  if (const std::string lines = OrderLines(report, run); !lines.empty()) progress_.Print(lines);
  if (report.exit_status() != 0) {
    progress_.Print(
        fmt::format("more:   rankwatch show {0} TEST; the workers' output is in {0}/output", run));
  }
  progress_.Print(ReportFilesText(folder_.Path()));
  progress_.Clear();
  return report;
}

void RunWriter::Abandon(pb::Event abandonment) {
  abandonment.set_time_ns(verdict_.Latest());
  Record(std::move(abandonment));
  ShowNews();
  progress_.Clear();
  folder_.CheckStillHolds(journal_);
  const auto attempt = [](std::string_view what, const auto& write) {
    try {
      write();
    } catch (const std::system_error& error) {
      spdlog::warn("cannot write {}: {}", what, error.code().message());
    }
  };
  // There may be room for either.
  attempt("the journal", [&] { journal_.Flush(); });
  attempt("the reports", [&] { folder_.WriteReports(verdict_); });
}

std::filesystem::path RunWriter::OutputOf(int gang, int worker) const {
  const pb::GangStarted& start = verdict_.Gangs().at(gang).start;
  const std::string who = worker <= start.ranks() ? fmt::format("rank{}", worker - 1) : "mpirun";
  return folder_.Output(fmt::format("{:04}-{}.{}", gang, FileNameFor(start.entry()), who));
}

void RunWriter::DropOutputOfGreenRound(int gang) {
  const GangRecord& record = verdict_.Gangs().at(gang);
  if (record.start.round() == 0 || record.cut_short || IsWorthKeeping(verdict_.ResultsOfGang(gang)))
    return;
  for (const auto& [worker, rank] : record.workers) outputs_.Remove(OutputOf(gang, worker));
}

void RunWriter::ShowNews() {
  for (const LiveResults::News& news : std::exchange(unshown_, {})) Show(news);
}

void RunWriter::Show(const LiveResults::News& news) {
  // An alert is worth its line only if the finding is slow to come.
  if (!news.alert.empty())
    alerts_.push_back({MonotonicNow() + kSecond, news.alert_test, news.alert});
  for (const pb::TestResult& test : news.tests)
    std::erase_if(alerts_, [&](const Alert& alert) { return alert.test == test.id(); });
  if (!news.hold.empty()) {
    progress_.Print(
        fmt::format("\n{}       {}", Paint("HELD", Tone::kBad, style_), Printable(news.hold)));
  }
  for (const pb::TestResult& test : news.tests) {
    const auto is_its = [&](const pb::Finding& finding) {
      return OutermostTest(finding) == test.id();
    };
    const auto tells_failure = [&](const pb::Finding& finding) {
      return is_its(finding) && (finding.cause() == pb::Cause::rank_failed ||
                                 finding.cause() == pb::Cause::python_exception);
    };
    const bool gets_block = test.outcome() == pb::Outcome::failed && test.follows().empty() &&
                            std::ranges::none_of(news.findings, tells_failure);
    progress_.TestDone(test, gets_block || (IsDeath(test.outcome()) &&
                                            std::ranges::any_of(news.findings, is_its)));
    if (gets_block) progress_.Print("\n" + FailureText(test, style_) + "\n");
  }
  for (const pb::TestResult& test : news.again) progress_.Print(TestLine(test, style_));
  for (const pb::Finding& finding : news.findings)
    progress_.Print("\n" + FindingText(finding, style_) + "\n");
}

void RunWriter::ShowProgress(std::int64_t now) {
  for (; !alerts_.empty() && alerts_.front().due <= MonotonicNow(); alerts_.pop_front())
    progress_.Print(Paint("ALERT", Tone::kWarning, style_) + "      " +
                    PrintableLine(alerts_.front().text));
  if (is_log_) {
    for (const LongTests::Note& note : long_tests_.Due(verdict_, running_gangs_, now))
      progress_.Print(HeadedLine({"RUNNING", Tone::kQuiet}, note.test, note.state, style_));
  }
  next_progress_ = MonotonicNow() + (100 * kMillisecond);
  std::set<std::string> running;
  for (const int gang : running_gangs_) {
    for (const auto& [number, worker] : verdict_.Gangs().at(gang).workers)
      running.insert(worker.running.begin(), worker.running.end());
  }
  progress_.Update(live_results_.Done(), live_results_.Known(),
                   std::vector(running.begin(), running.end()),
                   ToSeconds(MonotonicNow() - started_));
}

}  // namespace rankwatch
