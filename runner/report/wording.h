// The words that every form of report shares.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "proto/report.pb.h"
#include "runner/report/style.h"

namespace rankwatch {

// The word in capitals that opens a line about a test or a finding.
struct Heading {
  std::string_view word;
  Tone tone;
};

Heading HeadingOf(const pb::TestResult& test);
Heading HeadingOf(const pb::Finding& finding);

// Whether the test failed, crashed or timed out.
bool IsRed(const pb::TestResult& test);

// What a finding is about: its test, or else its entry or the run.
std::string SubjectOf(const pb::Finding& finding);

// "in setup", "between tests"; empty for no phase.
std::string_view PhasePhrase(pb::Phase::Value phase);

// "pid 12 (python -m worker)".
std::string ProcessPhrase(int pid, const google::protobuf::RepeatedPtrField<std::string>& command);

// "1 line", "2 lines".
std::string Counted(size_t count, std::string_view noun);

std::string Joined(std::span<const std::string> parts, std::string_view separator);

}  // namespace rankwatch
