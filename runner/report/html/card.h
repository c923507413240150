#pragma once

#include "proto/report.pb.h"
#include "proto/timeline.pb.h"
#include "runner/report/html/element.h"
#include "runner/report/text/block.h"

namespace rankwatch {

// Adds the card of the finding at `position`: what died and why, where, what followed, and the
// lines to copy. In full it has curves, the process tree, and all its evidence in folds.
void AddCard(Element parent, const pb::Report& report, const pb::Timeline& timeline, int position,
             Heading heading, Detail detail);

}  // namespace rankwatch
