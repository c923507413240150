// Spreads one plan over several CI jobs.
#pragma once

#include <string_view>

#include "proto/plan.pb.h"

namespace rankwatch {

// "2/8" is index 1 of count 8. Throws InputError for anything else.
pb::Part ParseShard(std::string_view text);

// Cuts `plan` down to one shard, which may leave it no entry. Given the same plan, every test falls
// to exactly one shard. Entries are dealt out whole, balanced by their expected durations, except
// for those of which every shard takes a part. With no timings, that is all but plain commands if
// there are fewer entries than shards. With timings, it is as many of the longest as shorten the
// longest shard.
void ApplyShard(pb::Plan& plan, const pb::Part& shard);

}  // namespace rankwatch
