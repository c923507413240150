#pragma once

#include "proto/journal.pb.h"

namespace rankwatch {

// Brings the event's times, durations and counts into a range in which rules can add and subtract
// them. Some come from a test's own clock or memory, and may be anything. Real ones do not change.
void BringIntoBounds(pb::Event& event);

}  // namespace rankwatch
