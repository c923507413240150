#pragma once

#include <map>
#include <optional>

#include "runner/cluster/jobs/gang.h"
#include "runner/cluster/jobs/job_queue.h"
#include "runner/cluster/probing/cluster_probe.h"
#include "runner/os/running_clock.h"
#include "runner/run_folder/run_writer.h"

namespace rankwatch {

// Runs a plan over the agents: probes their nodes, starts a gang for each launch, and ends the
// run.
class Coordinator {
 public:
  // What is asked of this attempt alone.
  struct Wishes {
    Nanos started = 0;      // On the monotonic clock.
    double deadline_s = 0;  // From then; 0 is none.
    bool stream = false;
  };

  // Records RunStarted, and writes the first reports.
  Coordinator(pb::Plan plan, const Wishes& wishes, RunWriter& writer, AgentTable& agent_table,
              const Redactor& redactor, SendOrder send);

  void Hear(const pb::Notice& notice);

  // Call after each batch of notices, and at least ten times a second.
  void Tick();

  // Set once the run is over and its reports are written.
  std::optional<int> ExitStatus() const { return exit_status_; }

 private:
  struct Launch {
    int ticket = 0;
    Gang gang;
  };

  void Record(pb::Event event);
  void CarryOut(int gang, Gang::Actions actions);
  void Prepare();
  void RecordNodeFacts();
  void StartGang(JobQueue::Start start);
  void HaltIfRed();
  void Lose(const pb::AgentLost& loss);
  void Stop();
  // For how long the run may go on. Empty with no deadline.
  std::optional<Nanos> TimeLeft() const;
  void InterruptNearDeadline();

  pb::Plan plan_;
  Wishes wishes_;
  RunWriter& writer_;
  AgentTable& agent_table_;
  const Redactor& redactor_;
  SendOrder send_;
  RunningClock clock_;                         // For the gangs.
  std::optional<ClusterProbe> cluster_probe_;  // Made once the agents are known.
  std::optional<JobQueue> queue_;              // Made once the facts that it needs are there.
  std::map<int, Launch> launches_;             // By gang.
  int last_gang_ = 0;
  bool probed_ = false;
  bool stopping_ = false;  // Nothing more is started.
  bool interrupted_ = false;
  std::optional<int> exit_status_;
};

}  // namespace rankwatch
