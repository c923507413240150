// What the fields of report.proto mean, where more than one layer must agree on it.
#pragma once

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

}  // namespace rankwatch
