#pragma once

#include "runner/cli/commands/commands.h"
#include "runner/secret/redactor.h"

namespace rankwatch {

// The plan that the options of `run` or `stress` ask for. It has no entries only when
// --rerun-failed finds nothing to run, or a shard gets none. It has marks in the place of
// secrets, which `redactor` then knows. Throws InputError.
pb::Plan PlanOfRun(const RunOptions& options, Redactor& redactor);

// A stored plan has marks in the place of its secrets. The environment has their values again, or
// the suite file does.
void RecoverSecrets(const pb::Plan& stored, Redactor& redactor);

}  // namespace rankwatch
