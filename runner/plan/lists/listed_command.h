#pragma once

#include "proto/plan.pb.h"
#include "runner/waiver/list_line.h"

namespace rankwatch {

// Makes the entry's command run what the line names: pytest and plain commands get its words, and
// GoogleTest a filter. Throws InputError.
void AimCommandAt(const ListLine& line, pb::Entry& entry);

}  // namespace rankwatch
