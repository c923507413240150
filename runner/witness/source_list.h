#pragma once

#include "runner/witness/model/evidence_source.h"

namespace rankwatch {

// One of each kind of source that applies to the worker. Throws when one cannot be set up.
EvidenceSources MakeSources(const EvidenceSource::Context& context);

}  // namespace rankwatch
