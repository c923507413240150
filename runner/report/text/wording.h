// The words that every form of report shares.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "proto/report.pb.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// The word in capitals that opens a line about a test or a finding.
struct Heading {
  std::string_view word;
  Tone tone;
};

Heading HeadingOf(const pb::TestResult& test);
Heading HeadingOf(const pb::Finding& finding);

// "failed", "timed out", "not run".
std::string OutcomePhrase(pb::Outcome::Value outcome);

// "waives.txt:12".
std::string WaiverPlace(const pb::Waiver& waiver);

// "waives.txt:12 (https://nvbugs/1)".
std::string WaiverPhrase(const pb::Waiver& waiver);

// Why a test has its outcome: its message, the line that waived it, or its first try.
std::string GistOf(const pb::TestResult& test);

// "entry comm"; for no entry, "the run".
std::string EntryPhrase(const std::string& entry);

// What a finding is about: its test, or else its entry or the run.
std::string SubjectOf(const pb::Finding& finding);

// "in setup", "between tests"; empty for no phase.
std::string_view PhasePhrase(pb::Phase::Value phase);

// "0.4 s earlier" or "2 s later" than `moment_ns`. Empty when either time is 0, which is unknown.
std::string OffsetPhrase(std::int64_t time_ns, std::int64_t moment_ns);

// The value of a fact that is present and has one; or else "absent", "undetermined".
std::string FactAnswer(const pb::Fact& fact);

std::string Joined(std::span<const std::string> parts, std::string_view separator);

// "[infrastructure] ", to stand before a failure's words, or nothing.
std::string InfrastructureMark(bool is_infrastructure);

// "commit=c3, gpu=B200".
std::string LabelsPhrase(const google::protobuf::Map<std::string, std::string>& labels);

}  // namespace rankwatch
