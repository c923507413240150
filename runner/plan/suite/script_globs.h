#pragma once
#include <vector>

#include "runner/plan/suite/entry_draft.h"

namespace rankwatch {

// An entry of unittest whose script is a glob, such as test/**/test_*.py, stands for one entry for
// each file, which is named by its path. Any other stands for itself. Throws InputError if no file
// matches, or too many do.
std::vector<EntryDraft> ExpandScripts(EntryDraft draft, const PlanOptions& options);

}  // namespace rankwatch
