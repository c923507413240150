#pragma once

#include "runner/witness/model/evidence_source.h"

namespace rankwatch {

// Tells the coordinator the secrets that it may not know: those in the environment of this node, of
// the worker's first programs, of each session, and of each process that is about to be described.
std::unique_ptr<EvidenceSource> MakeSecretSource(const EvidenceSource::Context& context);

}  // namespace rankwatch
