// Findings for what ends a run from the outside.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "proto/journal.pb.h"
#include "proto/report.pb.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// Open MPI 4 ends a job 1 s after one rank's death, and kills it after 2 s. A silence that began
// well before the interruption and lasted this long is thus a loss.
inline constexpr double kSilenceOfTheLostS = 1.5;

// Whether the agent was given up, and not only silent when the run was interrupted.
inline bool IsGivenUp(const pb::AgentLost& agent) {
  return !agent.suspected() && agent.silent_s() >= kSilenceOfTheLostS;
}

// Which of two RunInterrupted events stands for both: the earlier, or at equal times always the
// same.
bool Precedes(const pb::Event& interruption, const pb::Event& other);

// From when on what befell a gang, which still runs or was cut short, is the doing of the
// interruption or of a silent agent that had a part in it. `silences` are AgentLost events.
std::optional<std::int64_t> CutOf(const GangRecord& gang,
                                  const std::optional<pb::Event>& interruption,
                                  std::span<const pb::Event> silences);

// Adds to `report` what ended the run or a part of it, as findings and as the problems that make it
// incomplete. An agent that was lost before the interruption
// accounts for it; one that fell silent with it or later is none of its own. A loss that retries
// have `made_up_for` is a warning.
void ReportInterruptions(const std::optional<pb::Event>& interruption,
                         std::span<const pb::Event> silences, bool made_up_for, pb::Report& report);

// Whether the launcher of `exec` ended its ranks because one of them had died, or exited with a
// failure. `report` has their results.
bool WasProvoked(const pb::Event& interruption, const GangRecord& ranks, const pb::Report& report);

// A launcher's signal to a worker says as much as one to rankwatch, which may come too late.
std::optional<pb::Event> InterruptionIn(const pb::Event& event, const std::string& host);

}  // namespace rankwatch
