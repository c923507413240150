#pragma once

#include <functional>
#include <map>
#include <vector>

#include "runner/cluster/jobs/entry_filter.h"
#include "runner/cluster/jobs/job.h"
#include "runner/cluster/jobs/rounds.h"

namespace rankwatch {

// The jobs of a run that are not finished, and which of their launches can start now.
class JobQueue {
 public:
  using Record = std::function<void(pb::Event)>;

  struct Start {
    int ticket = 0;
    Job::Launch launch;
    Placement placement;
  };

  // Queues every entry that is cleared, and records why any other is not. The verdict must have the
  // nodes' facts. All arguments must outlive this.
  JobQueue(const pb::Plan& plan, const AgentTable& agent_table, const Verdict& verdict,
           Record record);

  // Each holds its placement until it is concluded.
  std::vector<Start> TakeStarts();
  void Conclude(int ticket, int gang);

  void LoseAgent(int agent);
  bool Idle() const { return scheduler_.Idle(); }

 private:
  void Add(const pb::Entry& entry, int index, int round);
  Demand DemandOf(const Job& job) const;
  void Queue(int ticket);
  void Requeue(int ticket, const std::string& reason_to_drop);
  void Finish(int ticket);
  void Drop(int ticket, const std::string& reason, bool skipped);

  const pb::Plan& plan_;
  const AgentTable& agent_table_;
  const Verdict& verdict_;
  Record record_;
  EntryFilter entry_filter_;
  Scheduler scheduler_;
  Rounds rounds_;
  std::map<std::string, Clearance> clearances_;  // By entry.
  std::map<int, Job> jobs_;                      // By ticket.
  int next_ticket_ = 0;
  bool has_lost_gpus_ = false;
};

}  // namespace rankwatch
