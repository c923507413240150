#pragma once
#include <string>

#include "proto/report.pb.h"

namespace rankwatch {

// One run for a pull request: causes first, then plain failures, then what is not red. It stays
// below the 65,536 characters of a comment on GitHub, and says what it leaves out.
std::string RunMarkdown(const pb::Report& report);

}  // namespace rankwatch
