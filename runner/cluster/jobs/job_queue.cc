#include "runner/cluster/jobs/job_queue.h"

#include "runner/verdict/gpu/gpu_faults.h"
#include "runner/waiver/test_filter.h"

namespace rankwatch {

JobQueue::JobQueue(const pb::Plan& plan, const AgentTable& agent_table, const Verdict& verdict,
                   Record record)
    : plan_(plan),
      agent_table_(agent_table),
      verdict_(verdict),
      record_(std::move(record)),
      entry_filter_(plan, verdict.Nodes()),
      scheduler_(SchedulerFor(plan, agent_table)),
      rounds_(plan.stress()) {
  for (const pb::Entry& entry : plan.entries()) {
    const Clearance& clearance = clearances_[entry.name()] = entry_filter_.Clear(entry);
    if (clearance.excuse && !verdict.IsJobFinished(entry.name(), 0)) {
      pb::Event event;
      event.mutable_entry_excused()->set_entry(entry.name());
      *event.mutable_entry_excused()->mutable_excuse() = *clearance.excuse;
      record_(std::move(event));
      continue;
    }
    for (int index = 0; index < entry.jobs(); ++index) Add(entry, index, plan.has_stress() ? 1 : 0);
  }
}

std::vector<JobQueue::Start> JobQueue::TakeStarts() {
  std::vector<Start> starts;
  // A round that starts queues the next, which may fit as well.
  for (std::vector<Grant> grants; !(grants = scheduler_.TakeGrants()).empty();) {
    for (Grant& grant : grants) {
      Job& job = jobs_.at(grant.ticket);
      const pb::Entry& entry = job.Entry();
      if (job.Round() > 0 && !job.Started()) {
        if (!rounds_.MayStart(entry.name(), job.Round())) {
          scheduler_.Release(grant.ticket);
          jobs_.erase(grant.ticket);
          continue;
        }
        Add(entry, 0, job.Round() + 1);
      }
      pb::WorkerSpec& spec =
          starts.emplace_back(grant.ticket, job.TakeLaunch(), std::move(grant.placement))
              .launch.spec;
      *spec.mutable_sieve() = entry_filter_.FilterRulesFor(clearances_.at(entry.name()));
      if (!TestFilter(spec.sieve(), entry).IsOpen()) spec.clear_unfiltered();
    }
  }
  return starts;
}

void JobQueue::Conclude(int ticket, int gang) {
  scheduler_.Release(ticket);
  for (const BrokenGpu& gpu : BrokenGpusOf(verdict_.Gangs().at(gang))) {
    has_lost_gpus_ = true;
    for (const std::string& name : {gpu.uuid, std::to_string(gpu.index)}) {
      for (const int stranded : scheduler_.RemoveGpu(gpu.host, name))
        Requeue(stranded, "it no longer fits the GPUs that are left");
    }
  }
  Job& job = jobs_.at(ticket);
  job.Conclude(verdict_.Gangs().at(gang), verdict_.ResultsOfGang(gang));
  if (job.Round() > 0) rounds_.Note(verdict_.Gangs().at(gang), verdict_.ResultsOfGang(gang));
  Queue(ticket);
}

void JobQueue::LoseAgent(int agent) {
  for (const int ticket : scheduler_.RemoveAgent(agent))
    Requeue(ticket, "it no longer fits the agents that are left");
}

void JobQueue::Add(const pb::Entry& entry, int index, int round) {
  jobs_.try_emplace(next_ticket_, plan_, entry, index, round, verdict_);
  Queue(next_ticket_++);
}

Demand JobQueue::DemandOf(const Job& job) const {
  const Demand& anywhere = clearances_.at(job.Entry().name()).demand;
  if (job.HostsToAvoid().empty()) return anywhere;
  Demand elsewhere = anywhere;
  for (int agent = 0; anywhere.hosts.empty() && agent < agent_table_.Size(); ++agent)
    elsewhere.hosts.push_back(agent_table_.Hello(agent).host());
  std::erase_if(elsewhere.hosts,
                [&](const std::string& host) { return job.HostsToAvoid().contains(host); });
  return elsewhere.hosts.empty() || scheduler_.WhyNeverFits(elsewhere) ? anywhere : elsewhere;
}

void JobQueue::Queue(int ticket) {
  const Job& job = jobs_.at(ticket);
  if (job.Finished()) return Finish(ticket);
  const Demand demand = DemandOf(job);
  if (const std::optional<std::string> reason = scheduler_.WhyNeverFits(demand))
    return Drop(ticket, *reason, !agent_table_.AnyLost() && !has_lost_gpus_);
  // A test list fixes the order, so a line is seen through to its end.
  if (job.Started() && !job.Entry().origin().empty()) return scheduler_.SubmitFirst(ticket, demand);
  scheduler_.Submit(ticket, demand);
}

// It may have lost only the hosts that it preferred.
void JobQueue::Requeue(int ticket, const std::string& reason_to_drop) {
  const Demand demand = DemandOf(jobs_.at(ticket));
  if (scheduler_.WhyNeverFits(demand)) return Drop(ticket, reason_to_drop, false);
  scheduler_.Submit(ticket, demand);
}

void JobQueue::Finish(int ticket) {
  const Job& job = jobs_.at(ticket);
  pb::Event event;
  if (job.Round() > 0) {
    *event.mutable_round_finished() = rounds_.Finish(job.Entry().name(), job.Round());
  } else {
    event.mutable_job_finished()->set_entry(job.Entry().name());
    event.mutable_job_finished()->set_job(job.Index());
  }
  if (!job.LeftTestsBehind()) record_(std::move(event));
  jobs_.erase(ticket);
}

void JobQueue::Drop(int ticket, const std::string& reason, bool skipped) {
  pb::Event event;
  event.mutable_entry_dropped()->set_entry(jobs_.at(ticket).Entry().name());
  event.mutable_entry_dropped()->set_reason(reason);
  event.mutable_entry_dropped()->set_skipped(skipped);
  record_(std::move(event));
  jobs_.erase(ticket);
}

}  // namespace rankwatch
