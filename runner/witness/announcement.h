#pragma once

#include "runner/witness/trace/launch.h"

namespace rankwatch {

// The WorkerStarted event, which also says what evidence this witness cannot get.
pb::Event Announcement(const pb::WorkerSpec& spec, const Launch& launch, bool has_filter,
                       bool has_py_spy);

}  // namespace rankwatch
