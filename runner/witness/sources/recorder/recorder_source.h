#pragma once

#include "runner/witness/model/evidence_source.h"

namespace rankwatch {

// Takes the flight recorders' rings from the worker's processes, and journals what they hold: all
// of it at a death, a failure or a last look, and else only how far each communicator has come.
std::unique_ptr<EvidenceSource> MakeRecorderSource(const EvidenceSource::Context& context);

}  // namespace rankwatch
