#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "proto/control.pb.h"
#include "runner/os/process/wait_status.h"
#include "runner/witness/model/invocation.h"
#include "runner/witness/model/process_tree.h"

namespace rankwatch {

// A source of facts beside the processes themselves: a library's log, a driver, a flight recorder.
// It is made before the worker starts, and may add to the worker's environment then. No call may
// block for long, since a process may be standing still meanwhile.
class EvidenceSource {
 public:
  struct Parts {
    const pb::WorkerSpec& spec;
    const std::filesystem::path& scratch;  // The worker's own folder, removed after it.
    Invocation& invocation;
    ProcessTree& tree;
    AgentLink& agent_link;
    // The process that runs the innermost test, or else the worker's first.
    std::function<ProcessRef()> speaker;
    // Takes in what the tree has said and printed so far. Not for use in Hear or BeforeTurn.
    std::function<void()> catch_up;
    // A process of the tree, even one that a passive witness has not seen yet. Null for any other.
    std::function<ProcessRef(pid_t)> find;
  };

  virtual ~EvidenceSource() = default;

  // The worker is about to run. `output` is the pipe of its stdout, or negative under `exec`.
  virtual void OnLaunch(int /*output*/) {}

  // Whole lines that were printed or captured while `speaker` ran the innermost test.
  virtual void Hear(std::string_view /*lines*/, const TrackedProcess& /*speaker*/) {}

  // A pytest stands still before a result. True asks it to do so before every one, however quick.
  virtual bool AtPause() { return false; }

  // One to wait on, or a negative number; and what is called when it is readable.
  virtual int Descriptor() const { return -1; }
  virtual void Read() {}

  // A few times a second.
  virtual void Tick() {}

  // The session's test is about to be recorded as started, failed or finished. Its process may be
  // further on already.
  enum class Turn { kStart, kFailure, kFinish };
  virtual void BeforeTurn(const Session& /*session*/, Turn /*turn*/) {}

  // The stacks of the living tree are about to be taken.
  virtual void BeforeLook(pb::Look::Reason /*reason*/) {}

  // A traced process stands before the first instruction of a new program.
  virtual void OnExec(const TrackedProcess& /*process*/) {}

  // A thread of a traced process stands at an exit that is no success, and is yet to be examined.
  virtual void BeforeInspection(const TrackedProcess& /*process*/) {}

  // The main thread of a traced process stands at its exit, with its memory intact.
  virtual void OnExit(const TrackedProcess& /*process*/, WaitStatus /*status*/) {}

  // The process is gone, and its whereabouts are still those of its end.
  virtual void OnGone(const TrackedProcess& /*process*/) {}

  // The tree is gone, or is left to itself. The worker's GPUs are given out again after this.
  virtual void Finish() {}
};

using EvidenceSources = std::vector<std::unique_ptr<EvidenceSource>>;

}  // namespace rankwatch
