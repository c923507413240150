// Places gangs that reserve GPUs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/schedule/gang.h"
#include "runner/schedule/node.h"

namespace rankwatch {

// Free GPUs for each rank, on the nodes that are `open` (by index). The gang never spans more nodes
// than it would in an idle run, so that its shape does not depend on timing; among those that will
// do, the fullest is taken. Empty when the gang has to wait.
std::optional<Placement> PlaceOnGpus(const Demand& demand, const std::vector<Node>& nodes,
                                     const std::vector<bool>& open);

// Why even idle nodes would not hold the gang, for the user. Empty when they would.
std::optional<std::string> WhyGpusNeverFit(const Demand& demand, const std::vector<Node>& nodes);

}  // namespace rankwatch
