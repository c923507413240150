#pragma once
#include <string>

#include "proto/report.pb.h"
#include "runner/report/sections/section.h"

namespace rankwatch {

// "rank 0 in all_reduce, on a socket".
std::string LinkPhrase(const pb::WaitLink& link);

// What stands between a link and the next.
std::string_view WaitVerb(const pb::WaitLink& link);

// Whether the chain says more than the finding's summary.
bool HasTellingChain(const pb::Finding& finding);

Section WaitChainSection(const pb::Finding& finding, Detail detail);

}  // namespace rankwatch
