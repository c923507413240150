// The lists at the end of a run. Each is whole lines, and bounded; what is cut is marked.
#pragma once

#include <string>

#include "proto/report.pb.h"
#include "runner/report/model/attribution.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// Each waived test with its line and reason. When there are many, each line with its count.
std::string WaivedLines(const pb::Report& report, Style style);

// Errors, red and running tests, flaky tests, then warnings. A signature that recurs is told once,
// and what StressLines tells is left out, like the findings that have been `shown`.
std::string RedLines(const pb::Report& report, Style style, Attribution::Findings shown);

// The failure rates of `stress`, those of red entries last.
std::string StressLines(const pb::Report& report, Style style);

}  // namespace rankwatch
