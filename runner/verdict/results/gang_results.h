// The outcomes of one gang's tests, and what else its workers' ends mean.
#pragma once

#include <vector>

#include "proto/results.h"
#include "runner/verdict/findings/findings.h"
#include "runner/verdict/results/packed_messages.h"
#include "runner/waiver/waiver_index.h"

namespace rankwatch {

// The message of a test that an interruption or a lost agent left without a result.
inline constexpr const char* kCutShort = "it was cut short from outside";

struct GangResults {
  std::vector<Judgement> judgements;
  // All that it collected; `not_run` where it has no result. The names stay in the gang's record.
  PackedMessages<pb::TestResult> tests;
  std::vector<pb::Problem> problems;
  // The plugin stood aside, and the command ran to its end. Its status, in a result of the whole
  // entry, stands for the tests that have none.
  bool judged_by_status = false;
  bool ran_the_rest = false;  // Those tests are all that its job had left.
};

GangResults ResultsOf(const pb::RunStarted& run, const pb::Entry& entry, const GangRecord& gang,
                      const WaiverIndex& waivers);

// Those of JudgeGang and the further deaths of a waived crash, with their attempt, their round and
// their waivers.
std::vector<Judgement> JudgementsOf(const pb::RunStarted& run, const pb::Entry& entry,
                                    const GangRecord& gang, const WaiverIndex& waivers,
                                    const Focus& focus = {});

// Of one test. Its names and its waiver are left to the caller.
pb::TestResult ResultOf(const std::string& id, const GangRecord& gang,
                        const std::vector<Judgement>& judgements);

// For an entry that selects no test. `nearest` is as in pb::SessionFinished.
std::string NoTestPhrase(const pb::Entry& entry, const std::vector<std::string>& nearest);

pb::Problem ProblemOf(const std::string& entry, const std::string& summary);

pb::Outcome::Value OutcomeOf(const pb::Excuse& excuse);

// Whether the gang was to run only the first of the tests that it has collected.
inline bool IsOneOfMany(const pb::Entry& entry, const GangRecord& gang) {
  return entry.isolate() && gang.collected;
}

// Whether the gang runs the test again behind those that came before it.
bool IsConfirmedBy(const GangRecord& gang, const std::string& id);

// False for a pass that is still to be confirmed, and for a test that runs only to come before
// another, unless it dies.
bool CountsAsTry(const GangRecord& gang, const pb::TestResult& test);

// Whether the test is red or has lost its node, can be run again by itself, and is what the entry's
// `retry_on` asks for.
bool IsRetriable(const pb::Entry& entry, const GangRecord& gang, const pb::TestResult& test);

}  // namespace rankwatch
