#pragma once

#include <string>
#include <vector>

#include "proto/journal.pb.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// A shell command that runs `test` of `entry` again, alone or behind the `earlier` tests, from the
// folder that `run` was started in. It runs the whole entry when `test` is empty or cannot be
// singled out. Empty for an entry whose command is not known.
std::string ReproduceCommand(const pb::RunStarted& run, const pb::Entry& entry,
                             const GangRecord& gang, const std::string& test,
                             std::vector<std::string> earlier = {});

}  // namespace rankwatch
