#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "runner/os/clock.h"
#include "runner/os/scratch_folder.h"
#include "runner/spawn/startup_state.h"
#include "runner/spawn/witness_process.h"

namespace rankwatch {

// What an agent says of itself. NVML and the name service can make this slow.
pb::Hello Introduce(bool to_other_nodes);

// Starts the workers that the coordinator orders on this node, and passes on what they report.
class Agent {
 public:
  using Tell = std::function<void(pb::Notice)>;

  Agent(const StartupState& startup, Tell tell);

  void Obey(const pb::Order& order);

  // Those to wait on. ReadWitnesses is to follow each wait.
  std::vector<pollfd> Requests() const;
  void ReadWitnesses();

  // Ends every worker; their ends are still reported.
  void TearDown();
  bool Idle() const { return workers_.empty(); }

  // Set once the coordinator has said that the run is over: whether every agent is still there.
  std::optional<bool> Finish() const { return finish_; }

  // On the run's clock.
  Nanos Now() const { return MonotonicNow() + clock_offset_; }

 private:
  struct Worker {
    std::unique_ptr<ScratchFolder> shared_memory;
    std::unique_ptr<WitnessProcess> witness;
  };

  void Start(const pb::Order& order);

  const StartupState& startup_;
  Tell tell_;
  std::map<std::pair<int, int>, Worker> workers_;  // By gang and worker.
  Nanos clock_offset_ = 0;
  std::optional<bool> finish_;
};

}  // namespace rankwatch
