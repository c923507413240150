// Places gangs that reserve no GPU.
#pragma once

#include <optional>
#include <vector>

#include "runner/schedule/gang.h"
#include "runner/schedule/node.h"

namespace rankwatch {

// A slot for each rank, on the nodes that are `open` (by index), so that no agent gets two ranks
// more than another. A gang with more ranks than there are slots needs them all. Empty when the
// gang has to wait.
std::optional<Placement> PlaceOnSlots(const Demand& demand, const std::vector<Node>& nodes,
                                      const std::vector<bool>& open);

}  // namespace rankwatch
