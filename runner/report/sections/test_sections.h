#pragma once
#include "proto/report.pb.h"
#include "runner/report/sections/section.h"

namespace rankwatch {

// The tests that follow from a finding.
Section FollowersSection(const pb::Finding& finding, Detail detail);

// Why it is the infrastructure's, and whether earlier runs have had it.
Section InfrastructureSection(const pb::Finding& finding, Detail detail);
Section HistorySection(const pb::Finding& finding, Detail detail);

// A test's own evidence, and its stack traces.
Section EvidenceSectionOfTest(const pb::TestResult& test);
Section StacksSectionOfTest(const pb::TestResult& test);
Section LeftoversSectionOfTest(const pb::TestResult& test);

}  // namespace rankwatch
