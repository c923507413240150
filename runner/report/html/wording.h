// The words and names that the parts of report.html share.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "proto/report.pb.h"
#include "runner/report/text/style.h"

namespace rankwatch {

inline constexpr std::array kWorstOutcomeFirst = {
    pb::Outcome::crashed, pb::Outcome::timed_out, pb::Outcome::failed,  pb::Outcome::flaky,
    pb::Outcome::not_run, pb::Outcome::waived,    pb::Outcome::skipped, pb::Outcome::passed};
static_assert(kWorstOutcomeFirst.size() == pb::Outcome::Value_ARRAYSIZE);

// The class in page/base.css.
std::string_view ToneClass(Tone tone);

// The id of a finding's card, from its position in the report.
std::string FindingAnchor(int position);

// "12 more are in report.json."
std::string LeftOutPhrase(size_t count);

}  // namespace rankwatch
