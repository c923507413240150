#pragma once

#include <string>

#include "proto/report.pb.h"
#include "proto/timeline.pb.h"

namespace rankwatch {

// The text of report.html: one page that loads nothing. Its findings and facts are plain markup,
// which reads without styles and scripts; the scripts of page/ add the timeline and the test list.
// `timeline` has a setting for each finding of `report`.
std::string ReportHtml(const pb::Report& report, const pb::Timeline& timeline);

}  // namespace rankwatch
