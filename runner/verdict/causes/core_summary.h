#pragma once

#include "proto/report.pb.h"

namespace rankwatch {

// What a core file of this death would tell, with `threads` starting at the one to blame.
pb::CoreSummary SummarizeCore(const pb::Ending& ending);

// The same of a process that still lived.
pb::CoreSummary SummarizeProcess(const pb::Process& process, int tid);

}  // namespace rankwatch
