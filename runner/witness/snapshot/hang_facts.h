#pragma once
#include "proto/process.pb.h"
#include "runner/witness/model/process_tree.h"

namespace rankwatch {

// Adds what may bear on a hang: deleted files, children that left quietly, a fork beside threads,
// and copies of NCCL. `since` is when the test began, on the run's clock like `now`.
void AddHangFacts(const TrackedProcess& process, Nanos since, Nanos now, pb::Process& snapshot);

}  // namespace rankwatch
