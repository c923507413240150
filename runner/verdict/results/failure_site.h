#pragma once
#include "proto/journal.pb.h"
#include "proto/report.pb.h"

namespace rankwatch {

// What tells this failure from another of the same test.
pb::FailureSite SiteOfFailure(const pb::TestFailed& failure);

}  // namespace rankwatch
