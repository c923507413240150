#pragma once
#include <string>

#include "proto/history.pb.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// A table of the tests and signatures that do not simply pass, with their latest results; then the
// waivers that can go, and a line of counts. It is bounded, and marks what is cut.
std::string HistoryText(const pb::History& history, Style style);

}  // namespace rankwatch
