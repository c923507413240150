#pragma once

#include <vector>

#include "runner/verdict/findings/causality.h"
#include "runner/verdict/findings/findings.h"

namespace rankwatch {

// Puts each mismatch of collectives in the place of the hang or death that it led to, or else adds
// a judgement for it. `judgements` are those of `chains`.
void JudgeCollectives(const GangRecord& gang, const std::vector<Chain>& chains,
                      std::vector<Judgement>& judgements);

}  // namespace rankwatch
