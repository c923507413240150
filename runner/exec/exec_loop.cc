#include "runner/exec/exec_loop.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "runner/os/host_name.h"
#include "runner/report/terminal/terminal.h"
#include "runner/report/text/printable.h"
#include "runner/run_folder/github_actions.h"
#include "runner/run_folder/new_folder.h"
#include "runner/run_folder/report_files.h"
#include "runner/spawn/exit_status.h"
#include "runner/spawn/run_events.h"
#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

constexpr int kOnlyGang = 1;

// A pipe that closes early and a Ctrl-C are how commands are ended every day.
bool IsEveryday(const pb::Finding& finding) {
  return (finding.cause() == pb::Cause::broken_pipe && finding.phase() == pb::Phase::call) ||
         finding.cause() == pb::Cause::launcher_kill;
}

}  // namespace

ExecLoop::ExecLoop(pb::Plan plan, const std::optional<std::filesystem::path>& out,
                   const Screen& screen)
    : plan_(std::move(plan)),
      screen_(screen),
      writer_(out, startup_),
      folder_is_wanted_(out || startup_.Ranks() > 1) {}

int ExecLoop::Run() {
  Begin();
  while (!witness_->Ended()) {
    writer_.Flush();
    EndIfStalled();
    std::array<pollfd, 2> requests = {{{relay_.Descriptor(), POLLIN, 0}, witness_->Request()}};
    poll(requests.data(), requests.size(), 250);
    relay_.PassOn(*witness_, writer_.Now());
    for (const pb::Notice& notice : witness_->Read())
      redactor_.Pass(notice, std::bind_front(&ExecLoop::Hear, this));
  }
  RecordEnd();
  const auto [report, trouble] = writer_.Finish();
  const std::filesystem::path& folder = writer_.Folder().Path();
  if (end_.has_error()) {
    if (launched_ && !end_.not_executed()) throw std::runtime_error(end_.error());
    if (!folder_is_wanted_) RemoveFreshFolder(folder);
    throw InputError(end_.error());
  }
  const bool shown = ShowFindings(report);
  if (shown && startup_.Rank() == 0) screen_.out << AnnotationsIfWanted(report);
  const bool wanted = shown || folder_is_wanted_;
  if (!wanted) {
    RemoveFreshFolder(folder);
  } else if (!trouble.empty()) {
    screen_.out << "rankwatch: the command has ended, but its report is not written: " +
                       PrintableLine(trouble) + "\n";
  } else if (shown) {
    screen_.out << "\n" + ReportFilesText(folder);
  }
  screen_.out.flush();
  if (!timed_out_) relay_.FollowDeath(end_);
  return StatusOf(report, wanted && !trouble.empty());
}

void ExecLoop::Begin() {
  signal(SIGCHLD, SIG_DFL);
  witness_.emplace(true);  // It gets ready while the first reports are written.
  redactor_.Admit(plan_);
  log_.emplace(writer_.Folder().Log(), redactor_);
  pb::Event event = StartOfRun(plan_);
  event.mutable_run_started()->set_exec_ranks(startup_.Ranks());
  writer_.Record(event);
  event.set_gang(kOnlyGang);
  event.mutable_gang_started()->set_entry(plan_.entries(0).name());
  event.mutable_gang_started()->set_ranks(startup_.Ranks());
  writer_.Record(event);
  writer_.WriteReports();
  witness_->Start(Spec());
  ForsakeInheritedDescriptors(STDERR_FILENO);
}

pb::WorkerSpec ExecLoop::Spec() const {
  pb::WorkerSpec spec;
  *spec.mutable_entry() = plan_.entries(0);
  *spec.mutable_log_patterns() = plan_.log_patterns();
  redactor_.Reveal(spec);
  spec.set_rank(startup_.Rank());
  spec.set_tier(plan_.witness());
  spec.set_cuda_dumps(plan_.cuda_dumps());
  spec.set_watches_gpus(plan_.watches_gpus());
  spec.set_core_folder(writer_.Folder().Cores());
  spec.set_transparent(true);
  spec.set_clock_offset_ns(writer_.ClockOffset());
  startup_.PassOn(startup_.environment, spec);
  return spec;
}

void ExecLoop::Hear(const pb::Notice& notice) {
  if (notice.has_stopped_by()) {
    relay_.PassOn(*witness_, writer_.Now());
    relay_.FollowStop(notice.stopped_by());
  }
  if (notice.has_log()) log_->Add(fmt::format("rank {}", startup_.Rank()), notice.log());
  if (!notice.has_event()) return;
  pb::Event event = notice.event();
  event.set_gang(kOnlyGang);
  event.set_worker(startup_.Rank() + 1);
  if (event.has_worker_started()) launched_ = true;
  if (event.has_standstill()) quiet_s_ = event.standstill().quiet_s();
  if (event.has_ending()) own_deaths_.insert(event.ending().process().pid());
  if (event.has_worker_ended()) end_ = event.worker_ended();
  pb::Order order;
  if (event.has_time_limit_passed()) {
    timed_out_ = true;
    order.set_look(pb::Look::BEFORE_TEARDOWN);
  } else if (event.has_look() && event.look().reason() == pb::Look::BEFORE_TEARDOWN) {
    // The other ranks' limits pass about now, and their stacks must not show this rank's end.
    if (startup_.Ranks() > 1) std::this_thread::sleep_for(std::chrono::seconds(1));
    order.set_tear_down(true);
  }
  if (order.kind_case() != pb::Order::KIND_NOT_SET) witness_->Send(order);
  writer_.Record(std::move(event));
}

void ExecLoop::EndIfStalled() {
  const double limit_s = plan_.entries(0).stall_timeout_s();
  if (limit_s == 0 || quiet_s_ < limit_s || timed_out_ || !writer_.AreAllStalled(limit_s)) return;
  pb::Order order;
  order.set_end_if_stalled(true);
  witness_->Send(order);
}

void ExecLoop::RecordEnd() {
  std::optional<pb::Event> interruption = relay_.InterruptionBehind(end_, writer_.Now());
  if (interruption) {
    redactor_.Hide(*interruption);
    writer_.Record(*interruption);
  }
  pb::Event event;
  event.set_gang(kOnlyGang);
  event.mutable_gang_ended()->set_cut_short(interruption.has_value());
  writer_.Record(event);
  event.clear_gang();
  event.mutable_run_finished();
  writer_.Record(event);
}

bool ExecLoop::ShowFindings(const pb::Report& report) const {
  bool shown = false;
  for (const pb::Finding& finding : report.findings()) {
    // Each rank tells of its own.
    const bool own = startup_.Ranks() == 1 || finding.rank() == startup_.Rank() ||
                     (finding.host() == HostName() && own_deaths_.contains(finding.pid()));
    if (IsEveryday(finding) || !own) continue;
    screen_.Print("\n" + FindingText(finding, screen_.style));
    shown = true;
  }
  return shown;
}

int ExecLoop::StatusOf(const pb::Report& report, bool report_lost) const {
  if (timed_out_) return 1;
  if (end_.has_fatal_signal()) return 128 + SignalNumber(end_.fatal_signal());
  if (end_.exit_code() != 0) return end_.exit_code();
  if (report_lost) return kExitIncomplete;
  return std::ranges::count(report.findings(), pb::Severity::error, &pb::Finding::severity) > 0;
}

}  // namespace rankwatch
