#include "runner/cluster/coordinator/coordinator.h"

#include <spdlog/spdlog.h>

#include <functional>

#include "runner/requirements/admission.h"
#include "runner/requirements/probe_requests.h"
#include "runner/spawn/run_events.h"

namespace rankwatch {

Coordinator::Coordinator(pb::Plan plan, RunWriter& writer, AgentTable& agent_table,
                         const Redactor& redactor, SendOrder send)
    : plan_(std::move(plan)),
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
  if (notice.has_output())
    return writer_.RecordOutput(notice.gang(), notice.worker(), notice.output());
  launch->second.gang->Hear(notice);
  HaltIfRed();
}

void Coordinator::Tick() {
  if (exit_status_) return;
  if (writer_.Verdicts().Interrupted() && !interrupted_) Stop();
  for (const pb::AgentLost& loss : agent_table_.Tick()) Lose(loss);
  if (!probed_ && agent_table_.Ready() && !interrupted_) Prepare();
  for (auto& [id, launch] : launches_) {
    launch.gang->Tick();
    if (!launch.gang->Ended()) continue;
    spdlog::info("gang {}: ended", id);
    if (!stopping_) queue_->Conclude(launch.ticket, id);
  }
  std::erase_if(launches_, [](const auto& launch) { return launch.second.gang->Ended(); });
  HaltIfRed();
  if (queue_ && !stopping_) {
    for (JobQueue::Start& start : queue_->TakeStarts()) StartGang(std::move(start));
  }
  const bool over = (probed_ || interrupted_) && (stopping_ ? launches_.empty() : queue_->Idle());
  // An agent may have vanished too lately to be missed.
  if (!over || !agent_table_.CallRoll()) return writer_.Flush();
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
  pb::Event event;
  event.set_gang(id);
  *event.mutable_gang_started() = start.launch.gang;
  Record(std::move(event));
  launches_[id] = {
      start.ticket,
      std::make_unique<Gang>(
          id, std::move(start.launch.spec), std::move(start.placement),
          writer_.Verdicts().Gangs().at(id),
          Gang::Surroundings{agent_table_, send_, std::bind_front(&Coordinator::Record, this)})};
}

void Coordinator::HaltIfRed() {
  if (!plan_.fail_fast() || stopping_ || !writer_.HasLastingRed()) return;
  stopping_ = true;
  pb::Event event;
  event.mutable_run_halted();
  Record(std::move(event));
  for (auto& [id, launch] : launches_) launch.gang->Halt();
}

void Coordinator::Lose(const pb::AgentLost& loss) {
  spdlog::warn("agent {} on {} is lost", loss.agent(), loss.host());
  pb::Event event;
  *event.mutable_agent_lost() = loss;
  Record(std::move(event));
  writer_.WriteReports();
  for (auto& [id, launch] : launches_) launch.gang->LoseAgent(loss.agent());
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
  for (auto& [id, launch] : launches_) launch.gang->CutShort();
}

}  // namespace rankwatch
