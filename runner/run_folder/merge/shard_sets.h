#pragma once
#include <string>
#include <vector>

#include "runner/run_folder/merge/merged_report.h"

namespace rankwatch {

// A sentence for each shard that fewer of the parts are than its siblings. Shards belong together
// if they agree on their number, and on who runs what.
std::vector<std::string> MissingShards(const std::vector<MergedPart>& parts);

// For each part, what tells it from others that ran the same tests: its labels, or else its hosts.
// Empty where there are no such others.
std::vector<std::string> MachineNames(const std::vector<MergedPart>& parts);

}  // namespace rankwatch
