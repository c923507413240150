#pragma once

#include <functional>
#include <set>

namespace rankwatch {

// Runs `work` in a fork of the witness that is not its child, and so is neither taken for one of
// the worker's processes nor waited for. It has no descriptor but those `kept`. Call this only
// while no process of the worker could be orphaned, or when that no longer matters.
void RunDetached(const std::set<int>& kept, const std::function<void()>& work);

}  // namespace rankwatch
