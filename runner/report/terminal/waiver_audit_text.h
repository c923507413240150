#pragma once

#include <string>

#include "proto/waiver_audit.pb.h"
#include "runner/report/text/style.h"

namespace rankwatch {

// The audit for a terminal: a section for each state, with the lines that hide most tests first.
std::string WaiverAuditText(const pb::WaiverAudit& audit, Style style);

}  // namespace rankwatch
