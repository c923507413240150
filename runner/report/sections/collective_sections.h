// The last collectives and marks that a process's flight recorder had, newest first.
#pragma once

#include "runner/report/sections/section.h"

namespace rankwatch {

Section CollectivesSection(const pb::Finding& finding, Detail detail);
Section MarksSection(const pb::Finding& finding, Detail detail);

}  // namespace rankwatch
