#pragma once

#include "proto/report.pb.h"
#include "runner/report/html/element.h"
#include "runner/report/sections/section.h"

namespace rankwatch {

// A fold for each kind that the finding has: output, consequences, the table of each section, and
// the core summary.
void AddEvidenceFolds(Element folds, const pb::Finding& finding);

void AddTable(Element parent, const SectionTable& table);

}  // namespace rankwatch
