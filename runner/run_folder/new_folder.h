// Taking a folder for a new run, with no harm to whatever else is there.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace rankwatch {

// Takes `out`, or a fresh folder under ./rankwatch-runs, and makes journals/ in it. A folder that
// is made here is its user's alone; an empty one that exists keeps its mode.
//
// Of runs that race for a folder one at most gets it. The ranks of a launch share theirs: `launch`
// names it, and is empty for a lone process. Throws InputError when the folder holds anything else,
// or cannot be written.
std::filesystem::path TakeNewFolder(const std::optional<std::filesystem::path>& out,
                                    const std::string& launch);

// Removes a fresh folder with all that it holds, and rankwatch-runs if that is then empty.
void RemoveFreshFolder(const std::filesystem::path& folder);

}  // namespace rankwatch
