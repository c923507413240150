#pragma once

#include <string>
#include <vector>

#include "runner/verdict/incidents/chain.h"
#include "runner/verdict/incidents/judgement.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// One for each root cause and each leak, oldest first.
std::vector<Judgement> JudgeGang(const pb::RunStarted& run, const pb::Entry& entry,
                                 const GangRecord& gang);
// The same for `chains`, which are those of ChainsOf.
std::vector<Judgement> JudgeChains(const pb::RunStarted& run, const pb::Entry& entry,
                                   const GangRecord& gang, const std::vector<Chain>& chains);

// "rank 2 on dgx-3 (pid 4242, python -m worker)". It claims no rank where none is known.
std::string WhoPhrase(const GangRecord& gang, int worker, const pb::Process& process);

}  // namespace rankwatch
