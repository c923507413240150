#include "runner/cluster/coordinator/coordinator.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <functional>

#include "runner/requirements/admission.h"
#include "runner/requirements/probe_requests.h"
#include "runner/spawn/run_events.h"

namespace rankwatch {

Coordinator::Coordinator(pb::Plan plan, const Wishes& wishes, RunWriter& writer,
                         AgentTable& agent_table, const Redactor& redactor, SendOrder send)
    : plan_(std::move(plan)),
      wishes_(wishes),
      writer_(writer),
      agent_table_(agent_table),
      redactor_(redactor),
      send_(std::move(send)) {
  Record(StartOfRun(plan_));
  writer_.WriteReports();
}

void Coordinator::Hear(const pb::Notice& notice) {
  if (notice.event().has_run_interrupted()) return Record(notice.event());
  if (cluster_probe_) cluster_probe_->Hear(notice);
  const auto launch = launches_.find(notice.gang());
  if (launch == launches_.end()) return;
  if (notice.streamed()) return writer_.Stream(notice.gang(), notice.worker(), notice.output());
  if (notice.has_output())
    return writer_.RecordOutput(notice.gang(), notice.worker(), notice.output());
  CarryOut(launch->first, launch->second.gang.OnNotice(notice, clock_.Now()));
  HaltIfRed();
}

void Coordinator::Tick() {
  if (exit_status_) return;
  InterruptNearDeadline();
  if (writer_.Verdicts().Interrupted() && !interrupted_) Stop();
  for (const pb::AgentLost& loss : agent_table_.Tick()) Lose(loss);
  if (!probed_ && agent_table_.Ready() && !interrupted_) Prepare();
  for (auto& [id, launch] : launches_) {
    CarryOut(id, launch.gang.OnTick(clock_.Now()));
    if (launch.gang.CurrentState() == Gang::State::kEnded && !stopping_)
      queue_->Conclude(launch.ticket, id);
  }
  std::erase_if(launches_, [](const auto& launch) {
    return launch.second.gang.CurrentState() == Gang::State::kEnded;
  });
  HaltIfRed();
  if (queue_ && !stopping_) {
    for (JobQueue::Start& start : queue_->TakeStarts()) StartGang(std::move(start));
  }
  const bool over = (probed_ || interrupted_) && (stopping_ ? launches_.empty() : queue_->Idle());
  // An agent may have vanished too lately to be missed.
  if (!over || !agent_table_.CallRoll()) return writer_.Flush(agent_table_.Now());
  pb::Event event;
  event.mutable_run_finished();
  Record(std::move(event));
  exit_status_ = writer_.Finish().exit_status();
  spdlog::info("finished with status {}", *exit_status_);
}

void Coordinator::Record(pb::Event event) {
  if (event.time_ns() == 0) event.set_time_ns(agent_table_.Now());
  writer_.Record(std::move(event));
}

void Coordinator::CarryOut(int gang, Gang::Actions actions) {
  for (pb::Event& event : actions.events) Record(std::move(event));
  for (const std::string& line : actions.log) spdlog::info("gang {}: {}", gang, line);
  for (const auto& [agent, order] : actions.orders) send_(agent, order);
}

void Coordinator::Prepare() {
  if (!cluster_probe_)
    cluster_probe_.emplace(ProbesFor(plan_), plan_.witness(), agent_table_, send_);
  cluster_probe_->Tick();
  if (cluster_probe_->Done()) RecordNodeFacts();
  // The probing takes seconds where there are GPUs, so tests wait for it only if they must.
  if (queue_ || (!probed_ && NeedsNodeFacts(plan_))) return;
  for (int agent = 0; agent < agent_table_.Size(); ++agent) {
    spdlog::info("agent {} is on {} with {} GPUs", agent, agent_table_.Hello(agent).host(),
                 agent_table_.Hello(agent).gpus_size());
  }
  const auto& gangs = writer_.Verdicts().Gangs();
  last_gang_ = gangs.empty() ? 0 : gangs.rbegin()->first;
  queue_.emplace(plan_, agent_table_, writer_.Verdicts(),
                 std::bind_front(&Coordinator::Record, this));
}

void Coordinator::RecordNodeFacts() {
  for (pb::NodeFacts& facts : cluster_probe_->Facts(redactor_)) {
    pb::Event event;
    *event.mutable_node_facts() = std::move(facts);
    Record(std::move(event));
  }
  cluster_probe_.reset();
  probed_ = true;
}

void Coordinator::StartGang(JobQueue::Start start) {
  const int id = ++last_gang_;
  spdlog::info("gang {}: {} on {} ranks, from agent {}", id, start.launch.gang.entry(),
               start.placement.size(), start.placement[0].agent);
  start.launch.spec.set_core_folder(writer_.Folder().Cores());
  start.launch.spec.set_streams(wishes_.stream && !start.launch.gang.listing());
  if (const pb::GangStarted& gang = start.launch.gang; gang.round() == 0)
    start.launch.spec.set_coverage_folder(writer_.Folder().Coverage(gang.entry(), gang.job()));
  pb::Event event;
  event.set_gang(id);
  *event.mutable_gang_started() = start.launch.gang;
  Record(std::move(event));
  Gang gang(id, std::move(start.launch.spec), SiteOf(start.placement, agent_table_));
  CarryOut(id, gang.Begin(clock_.Now()));
  launches_.emplace(id, Launch{start.ticket, std::move(gang)});
}

void Coordinator::HaltIfRed() {
  if (!plan_.fail_fast() || stopping_ || !writer_.HasLastingRed()) return;
  stopping_ = true;
  pb::Event event;
  event.mutable_run_halted();
  Record(std::move(event));
  for (auto& [id, launch] : launches_) CarryOut(id, launch.gang.Halt());
}

void Coordinator::Lose(const pb::AgentLost& loss) {
  spdlog::warn("agent {} on {} is lost", loss.agent(), loss.host());
  pb::Event event;
  *event.mutable_agent_lost() = loss;
  Record(std::move(event));
  writer_.WriteReports();
  for (auto& [id, launch] : launches_) CarryOut(id, launch.gang.OnAgentLost(loss.agent()));
  if (queue_ && !stopping_) queue_->LoseAgent(loss.agent());
}

// SIGKILL may follow within milliseconds, so the reports come first.
void Coordinator::Stop() {
  stopping_ = interrupted_ = true;
  for (const pb::AgentLost& silence : agent_table_.LosePatience()) {
    pb::Event event;
    *event.mutable_agent_lost() = silence;
    Record(std::move(event));
  }
  writer_.WriteReports();
  spdlog::warn("interrupted");
  // A quarter is left for the last reports.
  const Nanos patience = TimeLeft() && writer_.Verdicts().HasPassedDeadline()
                             ? std::max<Nanos>(*TimeLeft(), 0) * 3 / 4
                             : Gang::kInterruptPatience;
  for (auto& [id, launch] : launches_) CarryOut(id, launch.gang.Interrupt(patience));
}

std::optional<Nanos> Coordinator::TimeLeft() const {
  if (wishes_.deadline_s == 0) return std::nullopt;
  return wishes_.started + FromSeconds(wishes_.deadline_s) - MonotonicNow();
}

void Coordinator::InterruptNearDeadline() {
  constexpr double kLeastMarginS = 1.5;
  constexpr double kMostMarginS = 30;
  const double margin_s = std::min(std::clamp(wishes_.deadline_s / 10, kLeastMarginS, kMostMarginS),
                                   wishes_.deadline_s / 2);
  const bool is_done = probed_ && launches_.empty() && (stopping_ || queue_->Idle());
  if (!TimeLeft() || ToSeconds(*TimeLeft()) > margin_s || writer_.Verdicts().Interrupted() ||
      is_done)
    return;
  pb::Event event;
  event.mutable_run_interrupted()->set_deadline_s(wishes_.deadline_s);
  Record(std::move(event));
}

}  // namespace rankwatch
