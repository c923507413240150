// What follows from a test's outcome and its tries.
#pragma once

#include "proto/causes.h"
#include "proto/report.pb.h"
#include "proto/results.h"

namespace rankwatch {

// Whether the test failed, crashed or timed out.
inline bool IsRed(const pb::TestResult& test) { return IsRed(test.outcome()); }

// Whether the test ran to a verdict of its own: it passed, is flaky or is red.
inline bool HasResult(const pb::TestResult& test) {
  return IsRed(test) || test.outcome() == pb::Outcome::passed ||
         test.outcome() == pb::Outcome::flaky;
}

// False for a test that was not run, or that a waiver kept from running.
inline bool WasStarted(const pb::TestResult& test) {
  const bool waived = test.outcome() == pb::Outcome::waived;
  return (waived ? test.unwaived_outcome() : test.outcome()) != pb::Outcome::not_run;
}

// The number that findings give to the try that is first in the test's `attempts`.
inline int FirstAttemptNumber(const pb::TestResult& test) {
  const bool by_framework = !test.attempts().empty() && test.attempts(0).by_framework();
  return test.outcome() == pb::Outcome::flaky || by_framework ? 0 : 1;
}

// Whether the finding is why a try of the `flaky` test was red. It is then a warning.
inline bool IsOfRedTry(const pb::Finding& finding, const pb::TestResult& test) {
  return test.outcome() == pb::Outcome::flaky && finding.attempt() < test.attempts_size() &&
         InfoOf(finding.cause()).kind != CauseInfo::Kind::kLeak;
}

}  // namespace rankwatch
