// Where the ranks of a communicator first issued different collectives.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runner/verdict/collectives/communicators.h"

namespace rankwatch {

// It points into its communicator.
struct Mismatch {
  const Communicator* communicator = nullptr;
  std::uint64_t position = 0;  // The first at which they are known to differ.
  std::uint64_t agreed = 0;    // The last at which they are known to agree.
  // Those that reached `position`, in groups that agree, the largest last.
  std::vector<std::vector<const Participant*>> sides;
  std::int64_t time = 0;                   // When a second side had reached it,
  const pb::Whereabouts* where = nullptr;  // and in which test.

  // Whether the collectives at `position` are the first that differ. Else those were overwritten.
  bool IsExact() const { return agreed + 1 == position; }
  bool HasMajority() const;

  // To blame if there is a majority, and else only the first of those involved.
  const Participant& Subject() const { return *sides.front().front(); }

  // "rank 3 issued AllGather #812 where the others issued AllReduce".
  std::string Summary() const;
  std::vector<std::string> Evidence() const;

  // What differs, without ranks, positions or sizes.
  std::string Mark() const;
};

std::optional<Mismatch> MismatchOf(const Communicator& communicator);

// "Reduce #812 (count 1024, float32, root 0)".
std::string CollectivePhrase(const pb::Collective& collective);

// "ranks 0-2".
std::string ParticipantsPhrase(const std::vector<const Participant*>& participants);

}  // namespace rankwatch
