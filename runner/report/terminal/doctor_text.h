// What `rankwatch doctor` prints.
#pragma once

#include <span>
#include <string>

#include "proto/node.pb.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// The nodes' answers to one request, with the facts in which they differ. In each difference the
// side with the most hosts comes first.
pb::Diagnostics CompareNodes(std::span<const pb::NodeFacts> nodes);

// A row for each fact. Nodes that are alike share it, so its length follows from the differences.
std::string DoctorText(const pb::Diagnostics& diagnostics, Style style);

}  // namespace rankwatch
