// Ranks that never arrived at a collective that others had issued.
#pragma once

#include <string>
#include <vector>

#include "runner/verdict/collectives/communicators.h"

namespace rankwatch {

// It points into its communicator.
struct Absence {
  const Communicator* communicator = nullptr;
  std::vector<const Participant*> absent;   // All equally far behind.
  std::vector<const Participant*> waiting;  // Further on, and not known to have finished.
  bool held_up = false;                     // The absent are waiting on another communicator.

  // "rank 3 never arrived at AllReduce #812 (count 8), which ranks 0-2 had issued on ...".
  std::string Phrase() const;
};

// Those of the incident's test, the ones that are not held up first. A communicator with a mismatch
// has none, since its positions no longer mean the same on all ranks.
std::vector<Absence> AbsencesOf(const std::vector<Communicator>& communicators,
                                const Incident& incident);

}  // namespace rankwatch
