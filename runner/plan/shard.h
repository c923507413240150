// Spreads one plan over several CI jobs.
#pragma once

#include <string_view>

#include "proto/plan.pb.h"

namespace rankwatch {

// "2/8" is index 1 of count 8. Throws InputError for anything else.
pb::Part ParseShard(std::string_view text);

// Cuts `plan` down to one shard, which may leave it no entry. Given the same plan, every test falls
// to exactly one shard. With at least as many entries as shards, entries are dealt out whole,
// balanced by their expected durations. With fewer, only plain commands are, and every shard takes
// its part of each other entry's tests.
void ApplyShard(pb::Plan& plan, const pb::Part& shard);

}  // namespace rankwatch
