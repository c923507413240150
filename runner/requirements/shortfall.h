#pragma once

#include <compare>
#include <string>
#include <vector>

#include "proto/node.pb.h"
#include "proto/plan.pb.h"

namespace rankwatch {

// One requirement that a node does not meet, or of which that could not be told.
struct Shortfall {
  bool undetermined = false;
  std::string text;  // "requires /dev/gdrdrv, but it does not exist; remedy: …".

  auto operator<=>(const Shortfall&) const = default;
};

// Empty when the node meets them all. A fact that it does not hold is undetermined.
std::vector<Shortfall> ShortfallsOf(const pb::Requirements& needs, const pb::NodeFacts& node);

}  // namespace rankwatch
