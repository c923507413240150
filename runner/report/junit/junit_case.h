// Tests and findings as junit.xml has them.
#pragma once

#include <string>

#include "proto/report.pb.h"
#include "runner/report/junit/junit_document.h"
#include "runner/report/model/attribution.h"

namespace rankwatch {

// Each of the test's findings goes with the try that it ended; other warnings go to `system_err`.
JunitCase JunitCaseOf(const pb::TestResult& test, const Attribution& attribution);

// Findings in brief, each signature once. A CI page is often all that its reader has, so the blamed
// thread's stacks come along.
std::string JunitText(Attribution::Findings findings, const Attribution& attribution);

}  // namespace rankwatch
