// Follows who waits for whom, to the thread that waits for nobody.
#pragma once

#include <vector>

#include "runner/verdict/hangs/hang_snapshot.h"

namespace rankwatch {

// The thread that `start` waits for in the end. It is `start` itself when no other can be shown.
ThreadView FollowWaits(const HangSnapshot& snapshot, ThreadView start);

// Of threads that should all have moved on, the odd one: outside communication while others are in
// it, and at the place that fewest share. One whose stacks are lost comes last. `threads` must not
// be empty.
ThreadView OddOneOut(const std::vector<ThreadView>& threads);

}  // namespace rankwatch
