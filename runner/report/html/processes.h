// The processes, threads and stacks of a finding, as report.html shows them.
#pragma once

#include "proto/report.pb.h"
#include "proto/timeline.pb.h"
#include "runner/report/html/element.h"
#include "runner/report/text/stack_text.h"

namespace rankwatch {

// A few frames in short, innermost first.
void AddFrameList(Element parent, const Frames& frames);

// Of a hang: the first groups of like threads side by side, with the frames that tell them apart.
// Returns whether the blamed one is among them.
bool AddWaitingGroups(Element card, const pb::Finding& finding);

// Nothing for an empty tree.
void AddProcessTree(Element parent, const pb::Timeline::Setting& setting);

// The whole stacks of the blamed thread, of the sender, and of every group of threads.
void AddStackFolds(Element folds, const pb::Finding& finding);

}  // namespace rankwatch
