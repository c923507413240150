#include "runner/cluster/coordinator/coordinator.h"

#include <spdlog/spdlog.h>

#include <functional>

#include "runner/spawn/run_events.h"
#include "runner/requirements/admission.h"
#include "runner/requirements/probe_requests.h"

namespace rankwatch {

Coordinator::Coordinator(pb::Plan plan, Scribe& scribe, Roster& roster, const Censor& censor,
                         SendOrder send)
    : plan_(std::move(plan)),
      scribe_(scribe),
      roster_(roster),
      censor_(censor),
      send_(std::move(send)) {
  Record(StartOfRun(plan_));
  scribe_.WriteReports();
}

void Coordinator::Hear(const pb::Notice& notice) {
  if (notice.event().has_run_interrupted()) return Record(notice.event());
  if (survey_) survey_->Hear(notice);
  const auto launch = launches_.find(notice.gang());
  if (launch == launches_.end()) return;
  if (notice.has_output())
    return scribe_.RecordOutput(notice.gang(), notice.worker(), notice.output());
  launch->second.gang->Hear(notice);
  HaltIfRed();
}

void Coordinator::Tick() {
  if (exit_status_) return;
  if (scribe_.Verdicts().Interrupted() && !interrupted_) Stop();
  for (const pb::AgentLost& loss : roster_.Tick()) Lose(loss);
  if (!surveyed_ && roster_.Ready() && !interrupted_) Prepare();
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
  const bool over = (surveyed_ || interrupted_) && (stopping_ ? launches_.empty() : queue_->Idle());
  // An agent may have vanished too lately to be missed.
  if (!over || !roster_.CallRoll()) return scribe_.Flush();
  pb::Event event;
  event.mutable_run_finished();
  Record(std::move(event));
  exit_status_ = scribe_.Finish().exit_status();
  spdlog::info("finished with status {}", *exit_status_);
}

void Coordinator::Record(pb::Event event) {
  if (event.time_ns() == 0) event.set_time_ns(roster_.Now());
  scribe_.Record(std::move(event));
}

void Coordinator::Prepare() {
  if (!survey_) survey_.emplace(ProbesFor(plan_), plan_.witness(), roster_, send_);
  survey_->Tick();
  if (survey_->Done()) RecordSurvey();
  // The survey takes seconds where there are GPUs, so tests wait for it only if they must.
  if (queue_ || (!surveyed_ && NeedsNodeFacts(plan_))) return;
  for (int agent = 0; agent < roster_.Size(); ++agent) {
    spdlog::info("agent {} is on {} with {} GPUs", agent, roster_.Hello(agent).host(),
                 roster_.Hello(agent).gpus_size());
  }
  const auto& gangs = scribe_.Verdicts().Gangs();
  last_gang_ = gangs.empty() ? 0 : gangs.rbegin()->first;
  queue_.emplace(plan_, roster_, scribe_.Verdicts(), std::bind_front(&Coordinator::Record, this));
}

void Coordinator::RecordSurvey() {
  for (pb::NodeFacts& facts : survey_->Facts(censor_)) {
    pb::Event event;
    *event.mutable_node_facts() = std::move(facts);
    Record(std::move(event));
  }
  survey_.reset();
  surveyed_ = true;
}

void Coordinator::StartGang(JobQueue::Start start) {
  const int id = ++last_gang_;
  spdlog::info("gang {}: {} on {} ranks, from agent {}", id, start.launch.gang.entry(),
               start.placement.size(), start.placement[0].agent);
  start.launch.spec.set_core_folder(scribe_.Folder().Cores());
  pb::Event event;
  event.set_gang(id);
  *event.mutable_gang_started() = start.launch.gang;
  Record(std::move(event));
  launches_[id] = {
      start.ticket,
      std::make_unique<Gang>(
          id, std::move(start.launch.spec), std::move(start.placement),
          scribe_.Verdicts().Gangs().at(id),
          Gang::Surroundings{roster_, send_, std::bind_front(&Coordinator::Record, this)})};
}

void Coordinator::HaltIfRed() {
  if (!plan_.fail_fast() || stopping_ || !scribe_.HasLastingRed()) return;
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
  scribe_.WriteReports();
  for (auto& [id, launch] : launches_) launch.gang->LoseAgent(loss.agent());
  if (queue_ && !stopping_) queue_->LoseAgent(loss.agent());
}

// SIGKILL may follow within milliseconds, so the reports come first.
void Coordinator::Stop() {
  stopping_ = interrupted_ = true;
  for (const pb::AgentLost& silence : roster_.LosePatience()) {
    pb::Event event;
    *event.mutable_agent_lost() = silence;
    Record(std::move(event));
  }
  scribe_.WriteReports();
  spdlog::warn("interrupted");
  for (auto& [id, launch] : launches_) launch.gang->CutShort();
}

}  // namespace rankwatch
