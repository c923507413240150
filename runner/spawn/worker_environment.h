// The environment that an agent gives its workers.
#pragma once

#include <map>
#include <string>

#include "proto/control.pb.h"

namespace rankwatch {

using Environment = std::map<std::string, std::string>;

// Of the calling process.
Environment CurrentEnvironment();

// Whether a variable carries a rank's identity in its launcher's job, rather than a user's tuning.
// That identity works once: a child that calls MPI_Init with it aborts or hangs.
bool BelongsToLauncher(const std::string& name);

// `inherited`, less the launcher's variables if rankwatch is `launched`, with the GPUs, the wire-up
// and the entry's own variables.
Environment WorkerEnvironment(Environment inherited, bool launched, const pb::WorkerSpec& spec);

}  // namespace rankwatch
