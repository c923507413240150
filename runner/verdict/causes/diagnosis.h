// Why a process ended: one small rule for each cause, tried in order.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proto/report.pb.h"

namespace rankwatch {

struct Diagnosis {
  pb::Cause::Value cause = pb::Cause::unknown;
  std::string predicate;  // Completes a sentence about the process: "aborted".
  std::vector<std::string> evidence;
  // What tells this bug from others at the same place: an exception's type, a missing symbol.
  std::string mark;
};

// Empty for an end that is no death: an ordinary exit, a clean-up, a GoogleTest death test.
std::optional<Diagnosis> Diagnose(const pb::Ending& ending);

// The thread of `process` with this id; an empty one if there is none.
const pb::Thread& ThreadOf(const pb::Process& process, int tid);

// The most that was seen. After an OOM kill the last reading may be of memory already reaped.
std::uint64_t PeakResidentBytes(const pb::Memory& memory);

// Whether the signal that ended the process, or that it was acting on, came from outside its tree.
bool IsFromOutside(const pb::Ending& ending);

// The rules. Each is empty where it does not apply.
using Rule = std::optional<Diagnosis>(const pb::Ending&);
Rule StackOverflowRule, FaultRule, UncaughtExceptionRule, AbortRule;  // fault_rules.cc
Rule ParentDeathRule, OomRule, ResourceLimitRule, BrokenPipeRule, AlarmRule, KilledRule,
    InterruptRule,
    OutsideKillRule;  // signal_rules.cc
Rule LoaderErrorRule, MpiAbortRule, FrameworkTimeoutRule, FaulthandlerTimeoutRule,
    EarlyExitRule;  // exit_rules.cc

// What a fault's address lies in: "a null pointer". Empty for any other signal.
std::string AddressMeaning(const pb::Signal& signal);

// The last line of the process's output that `pattern` matches, from the match on.
std::string LastLineWith(const pb::Ending& ending, const std::string& pattern);

}  // namespace rankwatch
