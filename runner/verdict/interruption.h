// Findings for what ends a run from the outside.
#pragma once

#include <optional>
#include <span>

#include "proto/journal.pb.h"
#include "proto/report.pb.h"
#include "runner/verdict/gang_record.h"

namespace rankwatch {

// Open MPI 4 ends a job 1 s after one rank's death, and kills it after 2 s. A silence that began
// well before the interruption and lasted this long is thus a loss.
inline constexpr double kSilenceOfTheLostS = 1.5;

// When the agent of an AgentLost was last heard.
std::int64_t LastHeard(const pb::Event& silence);

// Whether the gang still awaits a worker that may be of the silent agent.
bool Touches(const pb::Event& silence, const GangRecord& gang);

// Adds to `report` what ended the run or a part of it, as findings and as the problems that make it
// incomplete. `silences` are its AgentLost events. An agent that was lost before the interruption
// accounts for it; one that fell silent with it or later is none of its own.
void ReportInterruptions(const std::optional<pb::Event>& interruption,
                         std::span<const pb::Event> silences, pb::Report& report);

// Whether the launcher of `exec` ended its ranks because one of them had died, or exited with a
// failure. `report` has their results.
bool WasProvoked(const pb::Event& interruption, const GangRecord& ranks, const pb::Report& report);

// A launcher's signal to a worker says as much as one to rankwatch, which may come too late.
std::optional<pb::Event> InterruptionIn(const pb::Event& event, const std::string& host);

}  // namespace rankwatch
