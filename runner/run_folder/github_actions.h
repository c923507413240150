#pragma once
#include <string>

#include "proto/report.pb.h"

namespace rankwatch {

// The run's annotations under GitHub Actions, unless RANKWATCH_ANNOTATIONS is "off". Otherwise
// empty.
std::string AnnotationsIfWanted(const pb::Report& report);

bool IsUnderGithubActions();

}  // namespace rankwatch
