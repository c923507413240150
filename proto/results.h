// What the fields of report.proto mean, where more than one layer must agree on it.
#pragma once

#include <algorithm>
#include <string>

#include "proto/report.pb.h"

namespace rankwatch {

inline bool IsRed(pb::Outcome::Value outcome) {
  return outcome == pb::Outcome::failed || outcome == pb::Outcome::crashed ||
         outcome == pb::Outcome::timed_out;
}

inline bool IsDeath(pb::Outcome::Value outcome) {
  return outcome == pb::Outcome::crashed || outcome == pb::Outcome::timed_out;
}

// Whether the test's last try passed.
inline bool IsPass(pb::Outcome::Value outcome) {
  return outcome == pb::Outcome::passed || outcome == pb::Outcome::flaky;
}

// The test of the report that a finding belongs to; empty for none.
inline const std::string& OutermostTest(const pb::Finding& finding) {
  return finding.outer_tests().empty() ? finding.test() : finding.outer_tests(0);
}

// What `retry_on` takes beside the names of causes.
inline constexpr const char* kInfrastructure = "infrastructure";

// Whether each red try of the test was the infrastructure's, so that none speaks against the code.
inline bool IsOnlyInfrastructure(const pb::TestResult& test) {
  return !test.infrastructure_reason().empty() &&
         std::ranges::all_of(test.attempts(), &pb::Attempt::infrastructure);
}

// Whether the test is red, or would be without its waiver.
inline bool HasFailed(const pb::TestResult& test) {
  return IsRed(test.outcome()) || IsRed(test.unwaived_outcome());
}

}  // namespace rankwatch
