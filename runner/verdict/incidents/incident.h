// Deaths and hangs, before it is known which of them caused which.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proto/causes.h"
#include "runner/stack/frames.h"
#include "runner/verdict/causes/diagnosis.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

struct Incident {
  std::int64_t time = 0;
  int worker = 0;
  Diagnosis diagnosis;
  pb::Process process;  // To blame.
  int tid = 0;
  bool ends_worker = false;  // The worker cannot go on with its tests.
  const pb::Ending* ending = nullptr;
  std::string last_output;
  std::vector<pb::StackGroup> stacks;  // Of a hang, like the next two.
  std::vector<pb::WaitLink> wait_chain;
  bool deadlock = false;
  // Set where a GPU or NCCL is the cause, which then no longer tells what became of the test.
  std::optional<pb::Outcome::Value> outcome;
  std::string kernel;  // That faulted or is stuck on a GPU.
  Stack device_stack;
  const pb::Traceback* traceback = nullptr;  // Of a Python exception.
  double limit_s = 0;                        // That a hang has passed, where it is known.
  bool stalled = false;                      // That limit is the stall timeout.
  std::string progress;                      // As in pb::Finding.

  const TestChain& Tests() const { return process.whereabouts().tests(); }
  const pb::Thread& Thread() const { return ThreadOf(process, tid); }
  bool IsHang() const {
    return InfoOf(diagnosis.cause).kind == CauseInfo::Kind::kHang ||
           outcome == pb::Outcome::timed_out;
  }
};

inline constexpr const char* kNoLineTable =
    "the kernel has no line table; compile it with -lineinfo";

// Oldest first. Those that an interruption or a lost agent brought about are left out.
std::vector<Incident> IncidentsOf(const GangRecord& gang, const Evidence::Events& events);

// What MPI_Comm_spawn starts lies below the gang's mpirun, which knows nothing of tests.
void PlaceInTest(const GangRecord& gang, int worker, std::int64_t time, pb::Process& process);

// "pid 7 (VLLM::Worker_TP1)": by its own name, or else by its command.
std::string NamePhrase(const pb::Process& process);

// "exited with status 1", "was ended with SIGTERM".
std::string EndPhrase(const pb::Ending& ending);

// Whether it is of a kind that the deaths of others provoke.
bool IsReaction(const Incident& incident);

// What its test gets if it is the root cause.
pb::Outcome::Value OutcomeAsRoot(const Incident& incident);

// Whether one test is or encloses the other; outside tests, whether the phase is the same.
bool InSameTest(const pb::Whereabouts& one, const pb::Whereabouts& other);

// Whether this end leaves the worker unable to go on with its tests.
bool EndsWorker(const pb::Ending& ending);

}  // namespace rankwatch
