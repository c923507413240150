#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runner/waiver/list_line.h"

namespace rankwatch {

// The lines of plain test lists and of test-db files, in order, and at least one. Of a test-db come
// the blocks whose condition the KEY=VALUE words of `matches` meet; all its lines are checked
// regardless. Throws InputError.
std::vector<ListLine> ReadTestLists(const std::vector<std::filesystem::path>& files,
                                    const std::vector<std::string>& matches);

}  // namespace rankwatch
