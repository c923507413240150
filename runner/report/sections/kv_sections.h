// What a process had logged or recorded of its KV cache before a finding, newest first.
#pragma once

#include "runner/report/sections/section.h"

namespace rankwatch {

// "2 GiB allocated 0.4 s earlier (65536 tokens)".
Section KvAllocationsSection(const pb::Finding& finding, Detail detail);

// Its live and peak bytes.
Section KvTotalsSection(const pb::Finding& finding, Detail detail);

// Only in full.
Section KvEventsSection(const pb::Finding& finding, Detail detail);

}  // namespace rankwatch
