#pragma once

#include <functional>
#include <string_view>

#include "proto/report.pb.h"

namespace rankwatch {

// Writes junit.xml, in pieces: a suite for each entry, as docs/report-format.md describes. It is
// valid whatever the report's texts hold, and has a red case exactly when a test is red, a
// finding is an error, or the run is incomplete.
void WriteJunitXml(const pb::Report& report, const std::function<void(std::string_view)>& write);

}  // namespace rankwatch
