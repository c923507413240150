// The parts of report.html that tell how a run and its tests ended. Each Add of a section adds
// nothing where there is nothing to tell.
#pragma once

#include <string_view>

#include "proto/report.pb.h"
#include "runner/report/html/element.h"
#include "runner/report/model/attribution.h"

namespace rankwatch {

// "Passed", "Failed" or "Incomplete".
std::string_view StatusWord(const pb::Report& report);
std::string_view RunName(const pb::Report& report);

void AddRunHeader(Element body, const pb::Report& report);
void AddRunProblems(Element main, const pb::Report& report);
void AddStressRates(Element main, const pb::Report& report);

// The first red tests that no finding explains.
void AddPlainFailures(Element main, const pb::Report& report, const Attribution& attribution);

// The first tests, the worst first, for a reader without scripts. The script puts its list there.
void AddTestTable(Element main, const pb::Report& report);

}  // namespace rankwatch
