// Tests, findings and runs as a terminal or a CI log shows them. Each function returns whole lines,
// every one with its newline, and no control sequence but the colours that `style` asks for.
#pragma once

#include <string>

#include "proto/report.pb.h"
#include "runner/report/model/attribution.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// One line: outcome, id, duration, and the gist of the message.
std::string TestLine(const pb::TestResult& test, Style style, bool with_gist = true);

// A finding on about one screen, the answer first.
std::string FindingText(const pb::Finding& finding, Style style);

// A plain failure on about one screen: its message, and the end of its details and output.
std::string FailureText(const pb::TestResult& test, Style style);

// The end of a run: notes, problems, the lines of summary_lines.h, and a last line with the counts.
std::string SummaryText(const pb::Report& report, Style style, Attribution::Findings shown = {});

}  // namespace rankwatch
