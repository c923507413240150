#pragma once

#include "runner/report/sections/section.h"

namespace rankwatch {

// A row for each GPU: "GPU 0: 79 GiB of 80 GiB in use, 78 GiB by pid 12, peak 79 GiB". In full, a
// bar for each sample follows it.
Section GpuMemorySection(const pb::Finding& finding, Detail detail);

}  // namespace rankwatch
