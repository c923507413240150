#pragma once
#include <string>

#include "proto/report.pb.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// "1 crashed, 40 passed in 12 s; 1 finding". It has no text of the user's.
std::string CountsPhrase(const pb::Report& report, Style style);

}  // namespace rankwatch
