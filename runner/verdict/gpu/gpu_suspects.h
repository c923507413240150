// The troubles of a gang that a GPU or NCCL might explain.
#pragma once

#include <string>
#include <vector>

#include "runner/verdict/incidents/chain.h"

namespace rankwatch {

struct Suspect {
  Chain chain;
  std::string reason;       // In the words of its process.
  bool is_failure = false;  // No death or hang: the test merely failed.
  bool explained = false;
};

// The error that it gave as its reason, if that is one after which a CUDA context is useless.
std::string StickyErrorOf(const Suspect& suspect);

// Changes the cause. What befell the process, and so its test, stays.
void Rediagnose(Incident& root, Diagnosis diagnosis);

// Takes out of `chains` those whose root may be a process's answer to an error, and adds the failed
// tests that no chain explains. Oldest first.
std::vector<Suspect> TakeSuspects(const GangRecord& gang, const Focus& focus,
                                  std::vector<Chain>& chains);

}  // namespace rankwatch
