#pragma once

#include <vector>

#include "runner/report/sections/section.h"

namespace rankwatch {

// One for each kind of evidence, in the order in which they are shown.
std::vector<Section> SectionsOf(const pb::Finding& finding, Detail detail);

}  // namespace rankwatch
