#pragma once

#include "proto/journal.pb.h"

namespace rankwatch {

// Whether a quick look shows a rank that cannot move until a peer does. `peer_failed` lowers the
// bar, since ending a test that is red already does little harm.
bool IsStuckInCommunication(const pb::Look& look, bool peer_failed);

}  // namespace rankwatch
