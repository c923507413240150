#pragma once

#include <string>

#include "proto/report.pb.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// Two digits that matter, so that one round in a million is not "0.0%", nor all but one "100%".
std::string RatePercent(double rate);

// "2.2% to 11.2%".
std::string RateInterval(const pb::FailureRates::Rate& rate);

// "5 of 100 rounds red", with the rate and its interval.
std::string RedRoundsPhrase(const pb::FailureRates& rates);

// How often an entry failed under `stress`, as whole lines: the rate of red rounds with its
// interval, then a row for each of the most frequent signatures. With no red round, the bound.
std::string RatesTable(const pb::FailureRates& rates, Style style);

}  // namespace rankwatch
