#pragma once
#include <memory>

#include "runner/witness/model/evidence_source.h"

namespace rankwatch {

// Records what each test leaves behind, and what of that stands in a later one's way. Under
// `clean_leftovers` it ends those processes and removes those files.
std::unique_ptr<EvidenceSource> MakeLeftoverSource(const EvidenceSource::Context& context);

}  // namespace rankwatch
