// Which incidents follow from which, and whether a root cause turns its test red.
#pragma once

#include <vector>

#include "runner/verdict/incident.h"

namespace rankwatch {

// A root cause with all that followed from it.
struct Chain {
  Incident root;
  std::vector<Incident> consequences;

  bool EndsWorker() const;
  bool Includes(int worker, int pid) const;
};

// Oldest first. Hangs that are roots are explained.
std::vector<Chain> ChainsOf(const GangRecord& gang);

enum class Harm {
  kRed,        // The chain is why its test is not green.
  kTolerated,  // The test passed all the same, or had failed before.
  kNotWorthTelling,
};

Harm HarmOf(const GangRecord& gang, const Chain& chain);

}  // namespace rankwatch
