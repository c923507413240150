#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rankwatch {

// Splits `line` as a POSIX shell would, by quotes, backslashes and comments, but expands nothing.
// Throws InputError for an open quote, and for what only a shell could run: an operator, a second
// line, or a leading NAME=value.
std::vector<std::string> SplitShellWords(std::string_view line);

}  // namespace rankwatch
