#pragma once

#include <string>

#include "proto/report.pb.h"
#include "proto/timeline.pb.h"
#include "runner/report/model/attribution.h"

namespace rankwatch {

// The JSON that the page's script reads; page/data.js gives its shape. It has every test. Once 8
// MiB of their messages, details and output are in it, further tests get the start of their message
// only.
std::string PageData(const pb::Report& report, const pb::Timeline& timeline,
                     const Attribution& attribution);

}  // namespace rankwatch
