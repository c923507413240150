#pragma once

#include <functional>
#include <optional>

#include "runner/cluster/link/roster.h"
#include "runner/cluster/agent/station.h"

namespace rankwatch {

// Joins the launcher's other ranks, if there are any, and returns the process's exit status. The
// first rank calls `coordinate`, which makes the roster; the others serve it. However that ends,
// every worker is ended and every agent told.
int CoordinateOrServe(const std::function<int(Station&, std::optional<Roster>&)>& coordinate);

}  // namespace rankwatch
