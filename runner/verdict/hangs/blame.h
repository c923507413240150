// Follows who waits for whom, to the thread that waits for nobody.
#pragma once

#include <vector>

#include "runner/verdict/hangs/scene.h"

namespace rankwatch {

// The thread that `start` waits for in the end. It is `start` itself when no other can be shown.
Spot FollowWaits(const Scene& scene, Spot start);

// Of threads that should all have moved on, the odd one: outside communication while others are in
// it, and at the place that fewest share. One whose stacks are lost comes last. `spots` must not be
// empty.
Spot OddOneOut(const std::vector<Spot>& spots);

}  // namespace rankwatch
