// Findings for what ends a run from the outside.
#pragma once

#include <optional>
#include <span>

#include "proto/journal.pb.h"
#include "proto/report.pb.h"

namespace rankwatch {

// `event` is a RunInterrupted or an AgentLost, and `running` the tests that it cut short. Adds its
// finding to `report`, and the problem that makes the run incomplete.
void ReportInterruption(const pb::Event& event, std::span<const pb::TestResult> running,
                        pb::Report& report);

// A launcher's signal to a worker says as much as one to rankwatch, which may come too late.
std::optional<pb::Event> InterruptionIn(const pb::Event& event, const std::string& host);

}  // namespace rankwatch
