#pragma once
#include <string>
#include <vector>

#include "proto/report.pb.h"
#include "proto/timeline.pb.h"

namespace rankwatch {

struct ReportAndTimeline {
  pb::Report report;
  pb::Timeline timeline;
};

// One of the runs that are merged.
struct MergedPart : ReportAndTimeline {
  std::string name;     // As it was given to `merge`.
  std::string trouble;  // Why it could not be read. It then has no report.
};

// Shards and machines as one run, which is incomplete unless each set of shards is whole. A test
// that several machines have run keeps a result for each, under entries that name the machine.
ReportAndTimeline MergeReports(std::vector<MergedPart> parts);

}  // namespace rankwatch
