#pragma once

#include <string>

#include "proto/report.pb.h"

namespace rankwatch {

// The text of junit.xml: a suite for each entry, as docs/report-format.md describes. It is
// valid whatever the report's texts hold, and has a red case exactly when a test is red, a
// finding is an error, or the run is incomplete.
std::string JunitXml(const pb::Report& report);

}  // namespace rankwatch
