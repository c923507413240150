#pragma once

#include <cstdint>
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

// A moment in a test's life, before it is recorded.
enum class TestEdge {
  kStart,
  kPause,  // Its process stands still before a result. At any other edge it may be further on.
  kFailure,
  kFinish,
  kSessionEnd,
};

// What a process is about to make: a file in /dev/shm, or else a socket on a port, which may be 0.
struct ResourceRequest {
  std::string path;
  int port = 0;
  int socket = -1;  // Its descriptor.
};

struct ProcessEvent {
  enum class Kind {
    kLaunch,         // The worker's first process is about to run.
    kExec,           // A traced process stands before the first instruction of a new program.
    kFailingExit,    // One of its threads stands at an exit that is no success, yet to be examined.
    kExit,           // Its main thread stands at its exit, with its memory intact.
    kGone,           // Traced or not, it is gone. Its whereabouts are still those of its end.
    kSnapshot,       // The stacks of the whole tree are about to be recorded.
    kQuickSnapshot,  // They are about to be taken only to see whether the rank is stuck.
    kStandstill,     // The tree has made no progress for a while.
  };

  Kind kind;
  const TrackedProcess& process;
  WaitStatus status{0};  // At an exit.
  int output = -1;       // At the launch: the pipe of the worker's stdout, except under `exec`.

  bool IsOrdinaryExit() const { return status.Succeeded() && !process.Whereabouts().in_session(); }
};

// A source of facts beside the processes themselves: a library's log, a driver, a flight recorder.
// It is made before the worker starts, and may add to the worker's environment then. No call may
// block for long, since a process may be standing still meanwhile.
class EvidenceSource {
 public:
  struct Context {
    const pb::WorkerSpec& spec;
    const std::filesystem::path& scratch;  // The worker's own folder, removed after it.
    Invocation& invocation;
    ProcessTree& tree;
    AgentLink& agent_link;
    FindProcess find;
    // Who and where a process is, with no stacks.
    std::function<pb::Process(const TrackedProcess&)> sketch;
  };

  virtual ~EvidenceSource() = default;

  // One to wait on, or a negative number.
  virtual int Descriptor() const { return -1; }

  // Reads what is there and keeps it; true if Record is to follow. It is called when the descriptor
  // is readable, and with `periodic` a few times a second.
  virtual bool Collect(bool /*periodic*/) { return false; }

  // Records what was kept. The witness has read the test messages in between, so it is known which
  // test that belongs to. Any hook below may come first, and must deal with older things first.
  virtual void Record() {}

  // Whole lines that were printed or captured while `speaker` ran the innermost test.
  virtual void OnOutput(std::string_view /*lines*/, const TrackedProcess& /*speaker*/) {}

  // The same of a file that is a process's stdout or stderr.
  virtual void OnLogFile(std::string_view /*lines*/) {}

  virtual void OnTestEdge(TestEdge /*edge*/, const Session& /*session*/) {}
  // Follows the edge of that kind.
  virtual void OnFailure(const pb::TestFailed& /*failure*/) {}

  // Precedes the edge kFinish, like the next.
  virtual void OnUnfinished(const Session& /*session*/, const pb::Leftover& /*leftover*/) {}
  virtual void OnFixtureEnd(const Session& /*session*/, const std::string& /*fixture*/) {}
  // The process stands still meanwhile.
  virtual void OnRequest(const ProcessRef& /*process*/, const ResourceRequest& /*request*/) {}
  // Before the stacks are taken for the last time. The tree runs on, for a while, until it is done.
  virtual void PrepareLastLook() {}
  virtual bool IsPreparingLook() const { return false; }
  // Whether a pause is not to end yet.
  virtual bool ProlongsPause() const { return false; }

  // A count that changes when the worker gets on with its work.
  virtual std::uint64_t Steps() const { return 0; }
  // Whether tests are to pause before every result, however quick they are.
  virtual bool WantsEveryPause() const { return false; }

  virtual void OnProcess(const ProcessEvent& /*event*/) {}

  // The tree is gone, or is left to itself. The worker's GPUs are given out again after this.
  virtual void Finish() {}
};

using EvidenceSources = std::vector<std::unique_ptr<EvidenceSource>>;

}  // namespace rankwatch
