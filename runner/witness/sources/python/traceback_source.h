#pragma once
#include <memory>

#include "runner/witness/model/evidence_source.h"

namespace rankwatch {

// Records the Python tracebacks in a worker's output, each with the processes that may have printed
// it. They are held back until something ends, fails or stands still, since servers survive many.
std::unique_ptr<EvidenceSource> MakeTracebackSource(const EvidenceSource::Context& context);

}  // namespace rankwatch
