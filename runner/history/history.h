#pragma once
#include "proto/history.pb.h"
#include "proto/plan.pb.h"
#include "runner/history/run_table.h"

namespace rankwatch {

// Each test and signature of the table, the worst first.
pb::History HistoryOf(const RunTable& table);

// Adds the lines of an audit of the latest runs that can go, less those that an intermittent or
// broken test has had in any run.
void AddNeedlessWaivers(const RunTable& table, const pb::WaiverAudit& audit, pb::History& history);

// Tells the plan in which runs each signature came.
void AddSightings(const RunTable& table, pb::Plan& plan);

}  // namespace rankwatch
