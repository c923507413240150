#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rankwatch {

// Where lines have been joined into one, a comment would swallow those after it.
enum class Comments { kFine, kRefused };

// Splits `line` as a POSIX shell would, by quotes, backslashes and comments, but expands nothing. A
// backslash that stands alone is a continued line's, even where YAML has taken the line end away.
// Throws InputError for an open quote, for typographic quotes and dashes, and for what only a shell
// could run: an operator, a second line, or a leading NAME=value.
std::vector<std::string> SplitShellWords(std::string_view line,
                                         Comments comments = Comments::kFine);

// For a path that does not exist: "; ~ is not expanded" where only a shell would find it.
std::string PathHint(std::string_view path);

}  // namespace rankwatch
