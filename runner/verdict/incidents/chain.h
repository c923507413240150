// A root cause with its consequences, and whether it turns its test red.
#pragma once

#include <string>
#include <vector>

#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

struct Chain {
  Incident root;
  std::vector<Incident> consequences;
  // The tests that it made fail or hang later, through a fixture or a broken CUDA context.
  std::vector<std::string> later_failures;
  std::vector<Incident> later_hangs;
  // For a GPU fault.
  bool harmless = false;  // Nothing came of it in its own test.
  bool breaks_context = true;
  bool fails_test = false;  // Whatever the framework says.

  bool EndsWorker() const;
  // What its test gets if it is red. After an exception that is what became of the test itself.
  pb::Outcome::Value Outcome() const;
  bool Includes(int worker, int pid) const;
};

enum class Harm {
  kRed,        // The chain is why its test is not green.
  kTolerated,  // The test passed all the same, or had failed before.
  kNotWorthTelling,
};

Harm HarmOf(const GangRecord& gang, const Chain& chain);

// Whether an inner test around the incident passed in spite of it.
bool InnerTestIsUnmoved(const GangRecord& gang, const Incident& root);

}  // namespace rankwatch
