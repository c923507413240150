#pragma once

#include <string>
#include <vector>

#include "proto/journal.pb.h"
#include "tests/unit/text_format.h"

namespace rankwatch {

using Events = std::vector<pb::Event>;

inline pb::Event EventOf(const std::string& text) { return FromText<pb::Event>(text); }

}  // namespace rankwatch
