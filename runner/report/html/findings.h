#pragma once

#include "proto/report.pb.h"
#include "proto/timeline.pb.h"
#include "runner/report/html/element.h"
#include "runner/report/model/attribution.h"

namespace rankwatch {

// Adds the section of findings, if there are any: errors before warnings, and those of one
// signature together. Its size is bounded: the first of each signature get their evidence before
// any repeat.
void AddFindingCards(Element main, const pb::Report& report, const pb::Timeline& timeline,
                     const Attribution& attribution);

}  // namespace rankwatch
