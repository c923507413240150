// The communicators of a gang, put together from what the recorders of its processes told.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

// One rank of a communicator. It points into the gang's events.
struct Participant {
  struct Step {
    const pb::Collective* collective = nullptr;
    std::uint64_t digest = 0;
    const pb::Whereabouts* where = nullptr;  // Of the process, when this was first told.
  };

  int worker = 0;
  int pid = 0;
  int rank = 0;  // As findings name it, which need not be its rank in the communicator.
  const pb::Membership* membership = nullptr;  // The latest.
  const pb::Recording* recording = nullptr;    // The first that has it.
  std::map<std::uint64_t, Step> steps;         // By position. There may be gaps.
  bool current = false;  // It is known how far it had come at the moment that was asked for.
  bool gone = false;     // Its process had ended by then.

  std::uint64_t Position() const { return steps.empty() ? 0 : steps.rbegin()->first; }
  bool IsNccl() const { return membership->source() == "nccl"; }

  // Whether it may be waiting in its last collective. NCCL's are never known to be complete.
  bool MayWait() const { return !steps.empty() && !steps.rbegin()->second.collective->finished(); }

  // What is known of its process when no stacks were taken.
  pb::Process Process() const;

  // The last few, oldest first.
  google::protobuf::RepeatedPtrField<pb::Collective> CollectivesUpTo(std::uint64_t position) const;
};

struct Communicator {
  std::string key;  // Tells it from all others of the gang.
  std::vector<Participant> participants;

  // "NCCL communicator 0x5f0c of 4 ranks".
  std::string Phrase() const;
};

// As they stood at the incident, or at the gang's end if that is null. Ranks that cannot be told to
// belong together are left out, and so are those whose positions mean nothing.
std::vector<Communicator> CommunicatorsOf(const GangRecord& gang, const Incident* incident);

// The incident's process's recorder at that moment; null if it had none.
const pb::Recording* RecordingAt(const GangRecord& gang, const Incident& incident);

}  // namespace rankwatch
