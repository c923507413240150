#pragma once
#include <functional>
#include <string>

#include "proto/history.pb.h"

namespace rankwatch {

// One page with no script: a grid of tests by runs, and one of signatures. `page_of` gives the path
// of a run's report.html as seen from this page, or nothing if it has none.
std::string HistoryHtml(const pb::History& history,
                        const std::function<std::string(const pb::History::Run&)>& page_of);

}  // namespace rankwatch
