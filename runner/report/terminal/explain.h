// What `rankwatch show` and `rankwatch core` print: whole lines, as in terminal.h.
#pragma once

#include <string>
#include <string_view>

#include "proto/report.pb.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// The outlines of the first bugs, then the summary, which has a line for whatever else is red.
std::string ExplainRun(const pb::Report& report, Style style);

// All that is known of one test, in every entry that has it. `test` is an id or a unique part of
// one, also of an inner test that a finding names, or a finding's signature. Throws InputError
// when it is none of these.
std::string ExplainTest(const pb::Report& report, std::string_view test, Style style);

std::string CoreText(const pb::CoreSummary& core, Style style);

}  // namespace rankwatch
