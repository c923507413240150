#pragma once
#include <string>
#include <vector>

#include "proto/history.pb.h"
#include "runner/report/text/wording.h"

namespace rankwatch {

// What the terminal's and the page's accounts of a history share.

// SLOWER for a passing test that has become so.
Heading HeadingOfItem(const pb::History::Item& item);

// "night3 (commit=c3)".
std::string RunPhrase(const pb::History::Run& run);

// Since when or how often, what it is tied to, how much slower it is, and its last failure.
std::vector<std::string> FactsOfItem(const pb::History::Item& item);

// "6 runs: 1 broken, 1 intermittent, 40 passing".
std::string HistoryCounts(const pb::History& history);

// "waives.txt:3: it passes again".
std::string NeedlessPhrase(const pb::WaiverAudit::Line& line);

}  // namespace rankwatch
